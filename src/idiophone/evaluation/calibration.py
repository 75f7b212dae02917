"""From scores to log-likelihood ratios, by logistic regression."""

import numpy as np


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 * (1 + np.tanh(x / 2))


def fit_logistic(x: np.ndarray, positive: np.ndarray, balanced: bool = False) -> np.ndarray:
    """Coefficients of the log-odds: one for each column of x, then a constant.

    Targets are softened by one count in each class (Platt), so that perfectly separated classes
    still give finite odds. `balanced` weights the classes equally, which makes the log-odds a
    log-likelihood ratio.
    """
    ones, zeros = positive.sum(), (~positive).sum()
    targets = np.where(positive, (ones + 1) / (ones + 2), 1 / (zeros + 2))
    weights = np.ones(len(x))
    if balanced:
        weights = np.where(positive, 0.5 / max(ones, 1), 0.5 / max(zeros, 1)) * len(x)
    centre, scale = x.mean(0), np.maximum(x.std(0), 1e-9)
    z = np.column_stack([(x - centre) / scale, np.ones(len(x))])

    def loss(beta: np.ndarray) -> float:
        odds = z @ beta
        return float(weights @ (np.logaddexp(0, odds) - targets * odds))

    beta = np.zeros(z.shape[1])
    before = loss(beta)
    for _ in range(50):  # Newton's method, with steps halved until they help
        p = sigmoid(z @ beta)
        curvature = (z.T * (weights * p * (1 - p))) @ z + 1e-6 * np.eye(len(beta))
        step = np.linalg.solve(curvature, z.T @ (weights * (targets - p)))
        while (after := loss(beta + step)) > before + 1e-9:
            step /= 2
        beta, gain, before = beta + step, before - after, after
        if gain < 1e-8 * len(x):
            break
    return np.append(beta[:-1] / scale, beta[-1] - beta[:-1] @ (centre / scale))


def log_odds(coefficients: np.ndarray, x: np.ndarray) -> np.ndarray:
    return x @ coefficients[:-1] + coefficients[-1]
