import torch


class Model(torch.nn.Module):
    def forward(self, a, b):
        return a @ b


def get_inputs():
    return [torch.randn(4096, 4096, dtype=torch.bfloat16) for _ in range(2)]


def get_init_inputs():
    return []
