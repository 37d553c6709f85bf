"""Pictures of predicted distributions, in the style of scikit-learn's Display classes.

Make one with ``from_estimator`` or ``from_predictions``. It keeps its numbers, so ``plot`` draws it
again without predicting, and its axes and artists, as attributes that end in an underscore.
"""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "Plotting needs matplotlib. Install it with the extra: pip install 'skprob[plot]'",
        name=error.name,
    ) from error

from skprob.plot.calibration import DistributionCalibrationDisplay
from skprob.plot.loss_curve import LossCurveDisplay
from skprob.plot.parameter_dependence import ParameterDependenceDisplay
from skprob.plot.parameter_importance import ParameterImportanceDisplay
from skprob.plot.prediction_band import PredictionBandDisplay
from skprob.plot.survival import SurvivalCurveDisplay

__all__ = [
    "DistributionCalibrationDisplay",
    "LossCurveDisplay",
    "ParameterDependenceDisplay",
    "ParameterImportanceDisplay",
    "PredictionBandDisplay",
    "SurvivalCurveDisplay",
]
