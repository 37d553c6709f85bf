"""Which vector instructions each library uses on x86, and how to hold them all to AVX2."""

import re
import subprocess
import sys

import numba
import numpy as np
import torch
from numpy._core._multiarray_umath import __cpu_dispatch__

from skprob._network.kernels.products import multiply

# MKL and oneDNN name their instructions only in what they print.
VERBOSE = """
import torch
with torch.backends.mkl.verbose(1), torch.backends.mkldnn.verbose(1):
    square = torch.ones(64, 64)
    square @ square, torch.relu(square.to_mkldnn())
"""


def held_to_avx2():
    """The environment variables for a new process."""
    wider = [name for name in __cpu_dispatch__ if re.search("AVX512|X86_V4", name)]
    return {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "",
        "NPY_DISABLE_CPU_FEATURES": " ".join(wider),
        "OPENBLAS_CORETYPE": "Haswell",
        "ATEN_CPU_CAPABILITY": "avx2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
    }


def print_instructions():
    """As the libraries report them, and for skprob as its product's machine code has them."""
    (assembly,) = numba.njit(multiply.signature)(multiply.function).inspect_asm().values()
    registers = max(re.findall(r"[xyz]mm", assembly), default="other")
    (exp,) = np.lib.introspect.opt_func_info("^exp$", "float32")["exp"].values()
    print(
        f"skprob: {registers} registers; NumPy: {exp['current']}; "
        f"ATen: {torch.backends.cpu.get_cpu_capability()}"
    )
    said = subprocess.check_output([sys.executable, "-c", VERBOSE], text=True)
    for name, pattern in ("MKL", r"architecture (.*?)(?: enabled|, Lnx)"), ("oneDNN", "isa:(.*)"):
        print(f"{name}: {', '.join(re.findall(pattern, said)) or 'not reported'}")
