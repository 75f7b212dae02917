import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import GaussianMixture

from idiophone.models.acoustic_training import linear_discriminants
from idiophone.models.gaussians import Mixtures
from idiophone.models.mixture_training import kmeans_start, refine, variance_floor


def random_mixtures(rng, mixtures, components, width, offset=0.0):
    shape = (mixtures, components, width)
    return Mixtures(
        rng.dirichlet(np.ones(components), mixtures),
        rng.normal(offset, 1, shape),
        rng.uniform(0.3, 2, shape),
    )


@given(
    st.integers(1, 30),
    st.integers(1, 40),
    st.integers(1, 9),
    st.integers(2, 450),
    st.sampled_from([0, 300]),
)
def test_scorer_equals_scipy(mixtures, components, width, frames, offset):
    rng = np.random.default_rng(frames)
    model = random_mixtures(rng, mixtures, components, width, offset)
    x = rng.normal(offset, 2, (frames, width)).astype(np.float32)
    scores = model.log_likelihoods(x)
    for m in {0, mixtures - 1}:
        each = [
            multivariate_normal(mean, np.diag(v)).logpdf(x)
            for mean, v in zip(model.means[m], model.variances[m], strict=True)
        ]
        np.testing.assert_allclose(
            scores[:, m], logsumexp(each, 0, model.weights[m][:, None]), rtol=1e-4, atol=1e-3
        )


@given(st.integers(1, 40), st.integers(2, 450))
def test_posteriors_equal_scipy(components, frames):
    rng = np.random.default_rng(frames)
    model, x = random_mixtures(rng, 1, components, 3), rng.normal(size=(frames, 3))
    each = zip(model.weights[0], model.means[0], model.variances[0], strict=True)
    joint = np.array([w * multivariate_normal(mean, np.diag(v)).pdf(x) for w, mean, v in each])
    np.testing.assert_allclose(model.posteriors(x), joint / joint.sum(0), atol=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_em_equals_scikit_learn():
    rng = np.random.default_rng(1)
    x = (rng.normal(size=(900, 4)) + 3 * rng.integers(3, size=(900, 1))).astype(np.float32)
    start = random_mixtures(rng, 1, 5, 4, 3)
    reference = GaussianMixture(
        5, covariance_type="diag", max_iter=4, tol=0, reg_covar=0, weights_init=start.weights[0],
        means_init=start.means[0], precisions_init=1 / start.variances[0],
    ).fit(x.astype(float))  # fmt: skip
    ours = refine(start, x, np.zeros(4), 4)
    np.testing.assert_allclose(ours.means[0], reference.means_, atol=1e-3)
    np.testing.assert_allclose(ours.variances[0], reference.covariances_, rtol=2e-3)
    np.testing.assert_allclose(ours.weights[0], reference.weights_, atol=1e-4)


@pytest.mark.parametrize("x", [np.ones((500, 3)), np.eye(3)[:2], np.zeros((1, 3))])
def test_constant_or_scarce_frames_give_a_finite_model(x):
    floor = variance_floor(x, 0.01)
    model = refine(kmeans_start(x, 32, floor, np.random.default_rng(0)), x, floor, 5)
    assert np.isfinite(model.log_likelihoods(np.eye(3))).all()
    assert model.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(4))
def test_small_errors_in_the_frames_lead_to_the_same_mixture(seed):
    """Processors round differently. Far speech magnifies any difference between two optima."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(10_000, 13)) + 2 * rng.normal(size=(60, 13))[rng.integers(60, size=10_000)]
    floor = variance_floor(x, 0.01)
    first, second = (
        refine(kmeans_start(own, 32, floor, np.random.default_rng(0)), own, floor, 10)
        for own in (x, x + rng.normal(0, 1e-3, x.shape))
    )
    np.testing.assert_allclose(first.means, second.means, atol=0.05)


def test_lda_equals_scikit_learn():
    rng = np.random.default_rng(2)
    groups = [rng.normal(rng.normal(size=5), [1, 2, 3, 1, 1], (200, 5)) for _ in range(4)]
    x = np.concatenate(groups)
    reference = LinearDiscriminantAnalysis(solver="eigen").fit(x, np.repeat(range(4), 200))
    np.testing.assert_allclose(
        np.abs(linear_discriminants(groups, 3)), np.abs(reference.scalings_[:, :3]), atol=2e-3
    )
