import torch


class Model(torch.nn.Module):
    def forward(self, x, weight):
        wide = x.float()
        return (wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + 1e-6) * weight).to(x.dtype)


def get_inputs():
    return [torch.randn(2048, 4096, dtype=torch.bfloat16), torch.randn(4096, dtype=torch.bfloat16)]


def get_init_inputs():
    return []
