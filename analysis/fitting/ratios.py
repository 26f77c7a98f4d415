"""t and F ratios, for one study or for a column of simulated ones."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.comparing.layout import Floats, NotEstimableError
from analysis.results import Equivalence, Test

NO_VARIATION = "The answers do not vary, so their uncertainty cannot be measured."


@dataclass(frozen=True)
class TRatio:
    estimate: Floats
    se: Floats
    df: Floats

    @property
    def p(self) -> Floats:
        return np.asarray(2 * special.stdtr(self.df, -np.abs(self.estimate) / self.se))

    def interval(self, alpha: float) -> tuple[float, float]:
        reach = self.se * special.stdtrit(self.df, 1 - alpha / 2)
        return (self.estimate - reach).item(), (self.estimate + reach).item()

    def test(self, margin: float | None, alpha: float) -> Test:
        if np.isnan(self.se.item()):
            raise NotEstimableError(NO_VARIATION)
        equivalence = None
        if margin:
            p = special.stdtr(self.df, (np.abs(self.estimate) - margin) / self.se).item()
            equivalence = Equivalence(margin=margin, ci=self.interval(2 * alpha), p=p)
        return Test(
            estimate=self.estimate.item(),
            ci=self.interval(alpha),
            se=self.se.item(),
            df=self.df.item(),
            p=self.p.item(),
            equivalence=equivalence,
        )


@dataclass(frozen=True)
class FRatio:
    f: Floats
    df_effect: Floats
    df: Floats

    @property
    def p(self) -> Floats:
        return np.asarray(special.fdtrc(self.df_effect, self.df, self.f))

    def test(self) -> Test:
        if np.isnan(self.f.item()):
            raise NotEstimableError(NO_VARIATION)
        return Test(
            f=self.f.item(), df_effect=self.df_effect.item(), df=self.df.item(), p=self.p.item()
        )
