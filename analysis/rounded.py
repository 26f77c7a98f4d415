"""Numbers as `results.json` has them."""

from typing import Annotated

from pydantic import AfterValidator

# The last digits of a sum depend on the machine's linear algebra library.
Number = Annotated[float, AfterValidator(lambda value: float(f"{round(value, 14) + 0:.10g}"))]
Interval = tuple[Number, Number]
