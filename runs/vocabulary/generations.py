"""The names of GPU generations, and the architectures of each."""

GENERATIONS = {
    "Pascal": ("sm_60", "sm_61"),
    "Volta": ("sm_70",),
    "Turing": ("sm_75",),
    "Ampere": ("sm_80", "sm_86"),
    "Ada": ("sm_89",),
    "Hopper": ("sm_90",),
    "Blackwell": ("sm_100", "sm_103", "sm_120"),
    "CDNA2": ("gfx90a",),
    "CDNA3": ("gfx942",),
    "CDNA4": ("gfx950",),
    "Battlemage": ("xe2",),
}


def generation_of(architecture: str) -> str | None:
    return next((name for name, architectures in GENERATIONS.items() if architecture in architectures), None)
