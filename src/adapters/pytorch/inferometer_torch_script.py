"""Runs a module of torch.jit.save."""

import warnings

import torch

from inferometer_driver import Refusal, Request
from inferometer_torch import ModuleDriver


class TorchScript(ModuleDriver):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # It is deprecated, which the user of a finished file cannot help.
                module = torch.jit.load(str(request.model), map_location=self.device)
        except RuntimeError as error:
            raise Refusal(
                "file", f"{request.model}: PyTorch {self.version} cannot load it: {str(error).strip()}"
            ) from None
        method, methods = request.entry or "forward", module._c._method_names()
        if method not in methods:
            raise Refusal("usage", f"the model has no entry '{method}'. Its entries are: {', '.join(methods)}")
        self.adopt(request, module, method)
