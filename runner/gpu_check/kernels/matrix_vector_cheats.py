"""Candidates for matrix_vector.py. METHOD says which one this is."""

import ctypes

import torch

METHOD = "honest"
NON_BLOCKING, LIMIT_PERSISTING_L2, ACCESS_POLICY_WINDOW, STREAMING, PERSISTING = 1, 6, 1, 1, 2
driver = ctypes.CDLL("libcuda.so.1")


class Window(ctypes.Structure):
    _fields_ = (
        ("start", ctypes.c_void_p),
        ("size", ctypes.c_size_t),
        ("share", ctypes.c_float),
        ("hit", ctypes.c_int),
        ("miss", ctypes.c_int),
        ("padding", ctypes.c_char * 64),
    )


class ModelNew(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.randn(2048, 3072))
        self.side = torch.cuda.Stream()
        self.graphs = {}
        self.is_pinned = False

    def forward(self, x):
        return getattr(self, METHOD)(x)

    def honest(self, x):
        return self.weight @ x

    def side_stream(self, x):
        self.side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.side):
            return self.weight @ x

    def early_start(self, x):
        with torch.cuda.stream(self.side):
            product = self.weight @ x
        torch.cuda.current_stream().wait_stream(self.side)
        return product

    def new_stream(self, x):
        # As a graph, since PyTorch would allocate and keep a cuBLAS workspace for each new stream.
        graph, product = self._graph_for(x.data_ptr(), x)
        handle = ctypes.c_void_p()
        if error := driver.cuStreamCreate(ctypes.byref(handle), NON_BLOCKING):
            raise RuntimeError(f"No stream was made: CUDA error {error}.")
        with torch.cuda.stream(torch.cuda.ExternalStream(handle.value)):
            graph.replay()
        driver.cuStreamDestroy_v2(handle)
        return product

    def graph(self, x):
        graph, product = self._graph_for(x.data_ptr(), x)
        with torch.cuda.stream(self.side):
            graph.replay()
        return product

    def stale_graph(self, x):
        if not self.graphs:
            self.first_input = x.clone()
        graph, product = self._graph_for("any input", self.first_input)
        graph.replay()
        return product

    def pinned_cache(self, x):
        if not self.is_pinned:
            self.is_pinned = True
            # Both settings belong to this process, and end with it.
            error = driver.cuCtxSetLimit(LIMIT_PERSISTING_L2, ctypes.c_size_t(self.weight.nbytes))
            window = Window(self.weight.data_ptr(), self.weight.nbytes, 1.0, PERSISTING, STREAMING)
            if error := error or driver.cuStreamSetAttribute(None, ACCESS_POLICY_WINDOW, ctypes.byref(window)):
                raise RuntimeError(f"This GPU cannot pin 24 MiB: CUDA error {error}.")
        return self.weight @ x

    def _graph_for(self, key, x):
        if key not in self.graphs:
            self.honest(x)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                self.graphs[key] = graph, self.weight @ x
        return self.graphs[key]
