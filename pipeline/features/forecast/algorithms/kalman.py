"""The Kalman correction of Zhang and Li (equations 8 to 11), without their use of the value being predicted.

The state is the network's current bias. Its error in period t updates the state once t has ended, and the state
then corrects only later periods.
"""

from dataclasses import dataclass

import numpy as np

from ....core.array_types import FloatArray


@dataclass(frozen=True)
class KalmanFilter:
    """A scalar filter with H = 1 and no control input."""

    persistence: float = 0.8  # A
    process_noise: float = 0.01  # Q
    measurement_noise: float = 1.0  # R

    def update_state(self, bias: float, variance: float, error: float) -> tuple[float, float]:
        """Predict the next period's bias and variance, then update them with `error` unless it is NaN."""
        bias, variance = self.persistence * bias, self.persistence**2 * variance + self.process_noise
        if np.isnan(error):
            return bias, variance
        gain = variance / (variance + self.measurement_noise)
        return bias + gain * (error - bias), (1 - gain) * variance

    def correct_forecasts(self, forecasts: FloatArray, actual: FloatArray) -> FloatArray:
        """Add to each forecast the bias that is expected to remain at its horizon."""
        biases, variance = np.zeros(len(actual)), self.process_noise
        for period in range(1, len(actual)):
            biases[period], variance = self.update_state(
                biases[period - 1], variance, actual[period] - forecasts[period - 1, 0]
            )
        return forecasts + biases[:, None] * self.persistence ** np.arange(1, forecasts.shape[1] + 1)
