import torch


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        # 24 MiB, which the L2 cache of a large GPU can hold.
        self.weight = torch.nn.Parameter(torch.randn(2048, 3072))

    def forward(self, x):
        return self.weight @ x


def get_inputs():
    return [torch.randn(3072)]


def get_init_inputs():
    return []
