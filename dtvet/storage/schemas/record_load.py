"""Conversion of stored schemas to results. `record_dump` is the inverse."""

import numpy as np

from dtvet.arrays import Floats
from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import Segment, Star
from dtvet.results import (
    ArimaModel,
    Candidate,
    Check,
    Continuum,
    Correction,
    Fit,
    Peak,
    Periodogram,
    Scores,
    StarResult,
    Value,
)
from dtvet.storage.schemas import records_v2 as schema
from dtvet.storage.schemas.records_v2 import decode_text


def load_result(stored: schema.StarResult) -> StarResult:
    return StarResult(
        star_id=decode_text(stored.star_id),
        source=decode_text(stored.source),
        survey=decode_text(stored.survey),
        time_offset=stored.time_offset,
        start=stored.start,
        end=stored.end,
        n_points=stored.n_points,
        star=_load_star(stored.star),
        segments=tuple(map(_load_segment, stored.segments)),
        candidates=tuple(map(load_candidate, stored.candidates)),
        sidra_class=stored.sidra_class,
        sidra_probability=stored.sidra_probability,
        arima=None if stored.arima is None else _load_arima(stored.arima),
        continua={search: _load_continuum(c) for search, c in stored.continua.items()},
        notes=tuple(map(decode_text, stored.notes)),
        feature_versions=stored.feature_versions,
    )


def load_candidate(stored: schema.Candidate) -> Candidate:
    return Candidate(
        number=stored.number,
        ephemeris=_load_ephemeris(stored.ephemeris),
        found_by=stored.found_by,
        fit=_load_fit(stored.fit),
        checks=tuple(map(_load_check, stored.checks)),
        features=_load_features(stored.features),
        shape=_load_array(stored.shape),
        shape_error=_load_array(stored.shape_error),
        scores=_load_scores(stored.scores),
        verdict=stored.verdict,
        correction=_load_correction(stored.correction),
        periodograms=tuple(map(_load_periodogram, stored.periodograms)),
        event_times=_load_array(stored.event_times),
        event_snr=_load_array(stored.event_snr),
    )


def _load_scores(stored: schema.Scores) -> Scores:
    return Scores(
        score=stored.score,
        score_dtarps=stored.score_dtarps,
        score_ngts_wd=stored.score_ngts_wd,
        score_ngts_nd=stored.score_ngts_nd,
        som_theta1=stored.som_theta1,
        som_distance=stored.som_distance,
        som_cell=stored.som_cell,
    )


def _load_correction(stored: schema.Correction) -> Correction:
    return Correction(
        ephemeris=None if stored.ephemeris is None else _load_ephemeris(stored.ephemeris),
        masked=stored.masked,
        detrend_days=stored.detrend_days,
    )


def _load_check(stored: schema.Check) -> Check:
    return Check(
        name=stored.name,
        status=stored.status,
        value=stored.value,
        threshold=stored.threshold,
        note=decode_text(stored.note),
    )


def _load_fit(stored: schema.Fit) -> Fit:
    return Fit(
        period_days=Value(*stored.period_days),
        epoch=Value(*stored.epoch),
        duration_hours=Value(*stored.duration_hours),
        depth_ppm=Value(*stored.depth_ppm),
        radius_ratio=Value(*stored.radius_ratio),
        impact=Value(*stored.impact),
        a_over_rstar=Value(*stored.a_over_rstar),
        radius_earth=Value(*stored.radius_earth),
        insolation_earth=Value(*stored.insolation_earth),
        temperature_k=Value(*stored.temperature_k),
        snr=stored.snr,
        n_transits=stored.n_transits,
    )


def _load_arima(stored: schema.ArimaModel) -> ArimaModel:
    return ArimaModel(
        ar=stored.ar, ma=stored.ma, variance=stored.variance, aic=stored.aic, step=stored.step
    )


def _load_periodogram(stored: schema.Periodogram) -> Periodogram:
    return Periodogram(
        search=stored.search,
        period=_load_array(stored.period),
        power=_load_array(stored.power),
        continuum=_load_continuum(stored.continuum),
        peaks=tuple(map(_load_peak, stored.peaks)),
    )


def _load_peak(stored: schema.Peak) -> Peak:
    return Peak(ephemeris=_load_ephemeris(stored.ephemeris), power=stored.power, snr=stored.snr)


def _load_continuum(stored: schema.Continuum) -> Continuum:
    return Continuum(
        period=_load_array(stored.period),
        level=_load_array(stored.level),
        scatter=_load_array(stored.scatter),
    )


def _load_segment(stored: schema.Segment) -> Segment:
    return Segment(
        name=decode_text(stored.name),
        source=decode_text(stored.source),
        product=decode_text(stored.product),
        start=stored.start,
        end=stored.end,
        field=decode_text(stored.field),
    )


def _load_star(stored: schema.Star) -> Star:
    return Star(
        teff=stored.teff,
        logg=stored.logg,
        radius=stored.radius,
        mass=stored.mass,
        mag=stored.mag,
        ra=stored.ra,
        dec=stored.dec,
        bp_rp=stored.bp_rp,
        luminosity=stored.luminosity,
        j_mag=stored.j_mag,
        h_mag=stored.h_mag,
        flux_share=stored.flux_share,
        assumed=stored.assumed,
    )


def _load_ephemeris(stored: schema.Ephemeris) -> Ephemeris:
    return Ephemeris(period=stored.period, epoch=stored.epoch, duration=stored.duration)


def _load_features(stored: schema.Features) -> dict[str, float]:
    return dict(zip(stored.names, _load_array(stored.values).tolist(), strict=True))


def _load_array(stored: schema.Array) -> Floats:
    return np.frombuffer(stored.data, stored.DTYPE).reshape(stored.shape).astype(float)
