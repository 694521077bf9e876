"""The driver of the pytorch runtime, which chooses a class by what the file holds."""

import warnings

import torch

from inferometer_driver import Driver, Refusal, Request
from inferometer_torch import ModuleDriver, TorchDriver


class PyTorch(TorchDriver):
    def __new__(cls, request: Request) -> Driver:  # type: ignore[misc]
        if request.format == "torchscript":
            return TorchScript(request)
        # The imports wait until here, since an exported program needs far more of PyTorch than the others.
        from inferometer_torch_archive import Archive

        with Archive(request.model) as archive:
            if archive.compiled_models():
                from inferometer_torch_compiled import Compiled

                return Compiled(request, archive)
            from inferometer_torch_exported import Exported

            return Exported(request, archive)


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
