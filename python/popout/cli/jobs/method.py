"""A saliency method with its command-line options."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ..._core import validate_options
from ..._maps import saliency
from ..._types import Map

DEFAULT_METHOD = "subject"


@dataclass(frozen=True)
class Method:
    """A method's name, and those of its options that are on the command line."""

    name: str
    options: dict[str, Any]

    def __post_init__(self) -> None:
        # An invalid option is reported once here, and not for every image.
        options = {name: value for name, value in self.options.items() if name != "shape"}
        validate_options(self.name, **options)

    def __call__(self, pixels: NDArray[Any], thread_count: int) -> Map:
        return saliency(pixels, self.name, threads=thread_count, **self.options)

    def make_keyword_arguments(self, pixels: NDArray[Any], thread_count: int) -> dict[str, Any]:
        """Return `threads`, and `saliency` or `model`, for `mask`, `compute_matte` and `cutout`.

        They run the subject method themselves, since they trust it more than a map passed to them.
        """
        if self.name != DEFAULT_METHOD:
            return {"threads": thread_count, "saliency": self(pixels, thread_count)}
        model = {name: value for name, value in self.options.items() if name == "model"}
        return {"threads": thread_count, **model}
