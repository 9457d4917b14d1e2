"""Fit Bradley-Terry strengths, with a sandwich covariance clustered by prompt."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special
from scipy.sparse import csgraph

from calibration.stats.arrays import Codes, Floats, add_up
from calibration.stats.clustering import small_sample_factor

# A normal prior with deviation 2 on each standardised covariate, for when one goes entirely with a model.
_COVARIATE_PRECISION = 0.25
_MAX_STEPS = 50
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Games:
    """Per item: the numbers of the two models, its prompt's number, and covariates that change sign with the sides."""

    a: Codes
    b: Codes
    models: int
    clusters: Codes | None
    covariates: Floats

    @cached_property
    def cells(self) -> Codes:
        return self.a * self.models + self.b

    @cached_property
    def played(self) -> Floats:
        """Items by side A's model (rows) and side B's (columns)."""
        return self.sum_by_cell(np.ones(len(self.a)))

    @cached_property
    def groups(self) -> Codes:
        """For each model, a number that it shares with those that a chain of games links it to."""
        return np.asarray(csgraph.connected_components(sparse.csr_array(self.played), directed=False)[1], dtype=np.intp)

    @cached_property
    def pseudo_ties(self) -> Floats:
        """About one tie per model, spread over its opponents, so that an unbeaten model's strength is finite."""
        met = (self.played + self.played.T) > 0
        share = 1 / np.maximum(met.sum(axis=1), 1)
        return np.asarray(met * (share[:, None] + share) / 4, dtype=np.float64)

    def sum_by_cell(self, values: Floats) -> Floats:
        return add_up(self.cells, values, self.models**2).reshape(self.models, self.models)

    def sum_by_model(self, values: Floats) -> Floats:
        return add_up(self.a, values, self.models) - add_up(self.b, values, self.models)


@dataclass(frozen=True)
class Fit:
    """Strengths in log-odds, averaging 0 in each group, and two estimates of their covariance."""

    strengths: Floats
    observed_covariance: Floats
    expected_covariance: Floats

    def variances(self) -> Floats:
        """Of each strength, by whichever estimate is larger."""
        return np.maximum(np.diag(self.observed_covariance), np.diag(self.expected_covariance))

    def gap_variances(self) -> Floats:
        """Of the difference between each two strengths."""
        observed, expected = (
            np.diag(matrix)[:, None] + np.diag(matrix) - 2 * matrix
            for matrix in (self.observed_covariance, self.expected_covariance)
        )
        return np.asarray(np.maximum(np.maximum(observed, expected), 0.0))


def fit_strengths(games: Games, scores: Floats, noise: Floats | None = None) -> Fit:
    """Solve for the strengths at which each model's expected score equals its total score.

    Scores may be imputed, and so outside [0, 1]; `noise` is then each one's expected variance.
    """
    wins = games.sum_by_cell(scores)
    strengths = _solve_cells(games, wins)
    if strengths is None:
        # Imputation gave some models more wins than games, which no finite strength explains.
        strengths = _solve_cells(games, np.clip(wins, 0, games.played))
    parameters = np.zeros(games.models + games.covariates.shape[1])
    if strengths is not None:
        parameters[: games.models] = strengths
    if games.covariates.size:
        parameters = _solve_items(games, scores, parameters)
    chances = _chances(games, parameters)
    bread = np.linalg.pinv(_information(games, parameters, chances), rcond=1e-12, hermitian=True)[: games.models]
    prior = _join(_laplacian(games.pseudo_ties / 4), games, _COVARIATE_PRECISION)
    observed = bread @ (_scatter(games, scores - chances) + prior) @ bread.T
    expected = observed if noise is None else bread @ (_outer(games, noise) + prior) @ bread.T
    return Fit(parameters[: games.models], observed, expected)


def _solve_cells(games: Games, wins: Floats) -> Floats | None:
    """Newton's method on the win matrix; None when it does not converge."""
    wins, played = wins + games.pseudo_ties / 2, games.played + games.pseudo_ties
    strengths = np.zeros(games.models)
    for _ in range(_MAX_STEPS):
        chances = special.expit(strengths[:, None] - strengths)
        surplus = wins - played * chances
        gradient = surplus.sum(axis=1) - surplus.sum(axis=0)
        if np.abs(gradient).max() < _TOLERANCE:
            return strengths
        strengths = strengths + _step(_laplacian(played * chances * (1 - chances)), gradient)
    return None


def _solve_items(games: Games, scores: Floats, parameters: Floats) -> Floats:
    """Newton's method on the items, which covariates keep from being summed into a win matrix."""
    for _ in range(_MAX_STEPS):
        strengths, slopes = parameters[: games.models], parameters[games.models :]
        chances = _chances(games, parameters)
        residuals = scores - chances
        ties = games.pseudo_ties * (0.5 - special.expit(strengths[:, None] - strengths))
        gradient = np.concatenate(
            [
                games.sum_by_model(residuals) + ties.sum(axis=1) - ties.sum(axis=0),
                residuals @ games.covariates - _COVARIATE_PRECISION * slopes,
            ]
        )
        step = _step(_information(games, parameters, chances), gradient)
        parameters = parameters + step
        # Convergence is quadratic, so what is left after this step is about its square.
        if np.abs(step).max() ** 2 < _TOLERANCE:
            break
    return parameters


def _step(information: Floats, gradient: Floats) -> Floats:
    """A Newton step of bounded length. The pseudo-inverse keeps each group's mean strength at 0."""
    step: Floats = np.linalg.pinv(information, rcond=1e-12, hermitian=True) @ gradient
    return step / max(1.0, float(np.abs(step).max()))


def _chances(games: Games, parameters: Floats) -> Floats:
    logits = parameters[games.a] - parameters[games.b] + games.covariates @ parameters[games.models :]
    return np.asarray(special.expit(logits))


def _information(games: Games, parameters: Floats, chances: Floats) -> Floats:
    strengths = parameters[: games.models]
    even = special.expit(strengths[:, None] - strengths)
    prior = _join(_laplacian(games.pseudo_ties * even * (1 - even)), games, _COVARIATE_PRECISION)
    return _outer(games, chances * (1 - chances)) + prior


def _outer(games: Games, weights: Floats) -> Floats:
    """The weighted sum of x x' over items, where x is +1 for side A's model, -1 for B's, then the covariates."""
    matrix = _join(_laplacian(games.sum_by_cell(weights)), games, 0.0)
    for column, covariate in enumerate(games.covariates.T, start=games.models):
        weighted = weights * covariate
        matrix[column] = matrix[:, column] = np.concatenate([games.sum_by_model(weighted), weighted @ games.covariates])
    return matrix


def _scatter(games: Games, residuals: Floats) -> Floats:
    """The covariance of the estimating equations, with each prompt as one observation."""
    spare = max(len(residuals) - games.models + 1, 1)
    if games.clusters is None:
        return _outer(games, residuals**2) * small_sample_factor(spare) * len(residuals) / spare
    prompts = int(games.clusters.max()) + 1
    entries = (np.tile(games.clusters, 2), np.concatenate([games.a, games.b]))
    by_model = sparse.csr_array((np.concatenate([residuals, -residuals]), entries), shape=(prompts, games.models))
    by_covariate = np.array([add_up(games.clusters, residuals * column) for column in games.covariates.T])
    by_covariate = by_covariate.reshape(-1, prompts).T
    mixed = by_model.T @ by_covariate
    matrix = np.block([[(by_model.T @ by_model).toarray(), mixed], [mixed.T, by_covariate.T @ by_covariate]])
    return matrix * small_sample_factor(prompts) * len(residuals) / spare


def _laplacian(cells: Floats) -> Floats:
    both = cells + cells.T
    return np.diag(both.sum(axis=1)) - both


def _join(between_models: Floats, games: Games, diagonal: float) -> Floats:
    """Extend a matrix over models with a diagonal block for the covariates."""
    matrix = np.eye(games.models + games.covariates.shape[1]) * diagonal
    matrix[: games.models, : games.models] = between_models
    return matrix
