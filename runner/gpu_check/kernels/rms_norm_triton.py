import torch
import triton
import triton.language as tl


@triton.jit
def normalise_row(x, weight, out, WIDTH: tl.constexpr):
    columns = tl.arange(0, WIDTH)
    at = tl.program_id(0) * WIDTH + columns
    row = tl.load(x + at).to(tl.float32)
    scale = tl.rsqrt(tl.sum(row * row) / WIDTH + 1e-6)
    tl.store(out + at, row * scale * tl.load(weight + columns).to(tl.float32))


class ModelNew(torch.nn.Module):
    def forward(self, x, weight):
        out = torch.empty_like(x)
        normalise_row[(len(x),)](x, weight, out, WIDTH=x.shape[1], num_warps=8)
        return out
