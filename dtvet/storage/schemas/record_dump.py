"""Conversion of results to their stored schemas. `record_load` is the inverse.

msgspec does not validate on encoding, so each number is converted to its declared type here.
"""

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
from dtvet.storage.schemas.records_v2 import Float32Array, Float64Array, encode_text


def dump_result(result: StarResult) -> schema.StarResult:
    return schema.StarResult(
        star_id=encode_text(result.star_id),
        source=encode_text(result.source),
        survey=encode_text(result.survey),
        time_offset=None if result.time_offset is None else float(result.time_offset),
        start=float(result.start),
        end=float(result.end),
        n_points=int(result.n_points),
        star=_dump_star(result.star),
        segments=tuple(map(_dump_segment, result.segments)),
        candidates=tuple(map(dump_candidate, result.candidates)),
        sidra_class=result.sidra_class,
        sidra_probability=float(result.sidra_probability),
        arima=None if result.arima is None else _dump_arima(result.arima),
        continua={search: _dump_continuum(c) for search, c in result.continua.items()},
        notes=tuple(map(encode_text, result.notes)),
        feature_versions=dict(result.feature_versions),
    )


def dump_candidate(candidate: Candidate) -> schema.Candidate:
    return schema.Candidate(
        number=int(candidate.number),
        ephemeris=_dump_ephemeris(candidate.ephemeris),
        found_by=tuple(candidate.found_by),
        fit=_dump_fit(candidate.fit),
        checks=tuple(map(_dump_check, candidate.checks)),
        features=_dump_features(candidate.features),
        shape=_dump_array(candidate.shape, Float64Array),
        shape_error=_dump_array(candidate.shape_error, Float64Array),
        scores=_dump_scores(candidate.scores),
        verdict=candidate.verdict,
        correction=_dump_correction(candidate.correction),
        periodograms=tuple(map(_dump_periodogram, candidate.periodograms)),
        event_times=_dump_array(candidate.event_times, Float64Array),
        event_snr=_dump_array(candidate.event_snr, Float32Array),
    )


def _dump_scores(scores: Scores) -> schema.Scores:
    return schema.Scores(
        score=float(scores.score),
        score_dtarps=float(scores.score_dtarps),
        score_ngts_wd=float(scores.score_ngts_wd),
        score_ngts_nd=float(scores.score_ngts_nd),
        som_theta1=float(scores.som_theta1),
        som_distance=float(scores.som_distance),
        som_cell=int(scores.som_cell),
    )


def _dump_correction(correction: Correction) -> schema.Correction:
    return schema.Correction(
        ephemeris=None if correction.ephemeris is None else _dump_ephemeris(correction.ephemeris),
        masked=tuple((float(start), float(end)) for start, end in correction.masked),
        detrend_days=None if correction.detrend_days is None else float(correction.detrend_days),
    )


def _dump_check(check: Check) -> schema.Check:
    return schema.Check(
        name=check.name,
        status=check.status,
        value=float(check.value),
        threshold=float(check.threshold),
        note=encode_text(check.note),
    )


def _dump_fit(fit: Fit) -> schema.Fit:
    return schema.Fit(
        period_days=_dump_value(fit.period_days),
        epoch=_dump_value(fit.epoch),
        duration_hours=_dump_value(fit.duration_hours),
        depth_ppm=_dump_value(fit.depth_ppm),
        radius_ratio=_dump_value(fit.radius_ratio),
        impact=_dump_value(fit.impact),
        a_over_rstar=_dump_value(fit.a_over_rstar),
        radius_earth=_dump_value(fit.radius_earth),
        insolation_earth=_dump_value(fit.insolation_earth),
        temperature_k=_dump_value(fit.temperature_k),
        snr=float(fit.snr),
        n_transits=int(fit.n_transits),
    )


def _dump_arima(arima: ArimaModel) -> schema.ArimaModel:
    return schema.ArimaModel(
        ar=tuple(map(float, arima.ar)),
        ma=tuple(map(float, arima.ma)),
        variance=float(arima.variance),
        aic=float(arima.aic),
        step=float(arima.step),
    )


def _dump_periodogram(periodogram: Periodogram) -> schema.Periodogram:
    return schema.Periodogram(
        search=periodogram.search,
        period=_dump_array(periodogram.period, Float32Array),
        power=_dump_array(periodogram.power, Float32Array),
        continuum=_dump_continuum(periodogram.continuum),
        peaks=tuple(map(_dump_peak, periodogram.peaks)),
    )


def _dump_peak(peak: Peak) -> schema.Peak:
    return schema.Peak(
        ephemeris=_dump_ephemeris(peak.ephemeris), power=float(peak.power), snr=float(peak.snr)
    )


def _dump_continuum(continuum: Continuum) -> schema.Continuum:
    return schema.Continuum(
        period=_dump_array(continuum.period, Float32Array),
        level=_dump_array(continuum.level, Float32Array),
        scatter=_dump_array(continuum.scatter, Float32Array),
    )


def _dump_segment(segment: Segment) -> schema.Segment:
    return schema.Segment(
        name=encode_text(segment.name),
        source=encode_text(segment.source),
        product=encode_text(segment.product),
        start=float(segment.start),
        end=float(segment.end),
        field=encode_text(segment.field),
    )


def _dump_star(star: Star) -> schema.Star:
    return schema.Star(
        teff=float(star.teff),
        logg=float(star.logg),
        radius=float(star.radius),
        mass=float(star.mass),
        mag=float(star.mag),
        ra=float(star.ra),
        dec=float(star.dec),
        bp_rp=float(star.bp_rp),
        luminosity=float(star.luminosity),
        j_mag=float(star.j_mag),
        h_mag=float(star.h_mag),
        flux_share=float(star.flux_share),
        assumed=tuple(star.assumed),
    )


def _dump_ephemeris(ephemeris: Ephemeris) -> schema.Ephemeris:
    return schema.Ephemeris(
        period=float(ephemeris.period),
        epoch=float(ephemeris.epoch),
        duration=float(ephemeris.duration),
    )


def _dump_value(value: Value) -> schema.Value:
    return float(value.value), float(value.error)


def _dump_features(features: dict[str, float]) -> schema.Features:
    values = _dump_array(np.array(list(features.values()), float), Float32Array)
    return schema.Features(names=tuple(features), values=values)


def _dump_array[T: schema.Array](array: Floats, array_type: type[T]) -> T:
    with np.errstate(over="ignore"):  # a value beyond the range of float32 becomes infinite
        return array_type(shape=array.shape, data=array.astype(array_type.DTYPE).tobytes())
