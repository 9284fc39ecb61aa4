"""Every exported column's value and unit, for results in which no two values are equal."""

from dataclasses import replace
from datetime import UTC, datetime
from math import hypot, nan
from zlib import crc32

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import Segment, Star
from dtvet.project.exchange import export
from dtvet.project.project import Project
from dtvet.results import Check, Correction, Fit, Scores, StarResult, Value
from tests.cli.invoke import check_dtvet, export_catalogue
from tests.fakeproject import candidate, put, result

NOW = datetime(2024, 1, 1, 18, tzinfo=UTC)  # the day starts at JD 2460310.5
FIT = Fit(
    period_days=Value(3.25, 2e-5),
    epoch=Value(1501.375, 0.003),
    duration_hours=Value(2.75, 0.125),
    depth_ppm=Value(4321.5, 87.5),
    radius_ratio=Value(0.0625, 0.002),
    impact=Value(0.35, 0.15),
    a_over_rstar=Value(8.5, 0.7),
    radius_earth=Value(6.125, 0.45),
    insolation_earth=Value(456.5, 32.5),
    temperature_k=Value(1234.5, 21.5),
    snr=17.25,
    n_transits=7,
)
CANDIDATE = replace(
    candidate(3.25, 1501.375, number=2, verdict="FP"),
    fit=FIT,
    found_by=("whitened", "bls"),
    checks=(Check("odd_even", "fail"), Check("gaps", "pass"), Check("size", "fail")),
    features={f"bls_period_{n}": p for n, p in enumerate((3.25012, 6.5, nan, 0.0, 1.625, 9.0), 1)},
    scores=Scores(0.875, 0.31, 0.62, 0.53, 0.74, 12.5, 0),
    correction=Correction(Ephemeris(3.25, 1501.375, 0.1), ((1503.0, 1504.0),), 0.5),
)
RESULT = StarResult(
    star_id="TIC 42",
    source="/survey/first.fits",
    survey="TESS",
    time_offset=2457000.0,
    start=1500.0,
    end=1556.0,
    n_points=2345,
    star=Star(5432.5, 4.45, 0.92, 0.97, 10.65, 123.456, -45.678, assumed=("mass", "logg")),
    segments=(
        Segment("sector 7", "/survey/first.fits", "SPOC", 1500, 1527, "TESS sector 7 camera 1"),
        Segment("sector 8", "/survey/second.fits", "QLP", 1529, 1556, "TESS sector 8 camera 3"),
    ),
    candidates=(candidate(7.7, 1503.3, score=0.25), CANDIDATE, candidate(11, number=3, score=nan)),
    sidra_class="transit",
    sidra_probability=0.81,
    notes=("first note", "second note"),
)
EXPECTED_STAR = {
    "source": "/survey/first.fits",
    "star_id": "TIC 42",
    "sidra_class": "transit",
    "sidra_probability": 0.81,
    "score": 0.875,
    **{"star_teff": 5432.5, "star_logg": 4.45, "star_radius": 0.92, "star_mass": 0.97},
    **{"star_mag": 10.65, "ra": 123.456, "dec": -45.678, "star_assumed": "mass;logg"},
    **{"survey": "TESS", "field": "TESS sector 7 camera 1", "segments": "sector 7;sector 8"},
    **{"n_points": 2345, "time_system": "BJD", "notes": "first note; second note"},
    **{"status": "found", "disputed": 0, "vetter": "ann"},
}
EXPECTED_CANDIDATE = EXPECTED_STAR | {
    "candidate": 2,
    **{"period_days": 3.25, "period_days_err": 2e-5},
    **{"epoch_bjd": 2458501.375, "epoch_bjd_err": 0.003},
    **{"duration_hours": 2.75, "duration_hours_err": 0.125},
    **{"depth_ppm": 4321.5, "depth_ppm_err": 87.5},
    **{"radius_ratio": 0.0625, "radius_ratio_err": 0.002},
    **{"impact": 0.35, "impact_err": 0.15},
    **{"a_over_rstar": 8.5, "a_over_rstar_err": 0.7},
    **{"radius_earth": 6.125, "radius_earth_err": 0.45, "radius_assumed": 0},
    **{"insolation_earth": 456.5, "insolation_earth_err": 32.5},
    **{"temperature_k": 1234.5, "temperature_k_err": 21.5},
    **{"snr": 17.25, "n_transits": 7},
    **{"score_dtarps": 0.31, "score_ngts_wd": 0.62, "score_ngts_nd": 0.53},
    **{"som_theta1": 0.74, "som_distance": 12.5, "som_cell": 0},
    **{"verdict": "FP", "failed_tests": "odd_even;size", "found_by": "whitened;bls"},
    **{"bls_periods_days": "3.25012;6.5;1.625", "corrected": "ephemeris;mask;detrend"},
    **{"label": "binary", "consensus": "binary", "comment": "V-shaped"},
    "flags": "follow up;off-target",
    # Transit 557 is the first after JD 2460310.5: (2460310.5 - 2458501.375) / 3.25 = 556.65.
    "next_transit_bjd": 2458501.375 + 557 * 3.25,
    "next_transit_bjd_err": pytest.approx(hypot(0.003, 557 * 2e-5)),
}
#: Columns of the batch checks, which are empty for a project of one star without tables.
TEAM_COLUMNS = ("reasons", "tags", "final_label", "adjudicator")
BATCH_COLUMNS = (
    *("known_object", "known_disposition", "known_period_ratio", "ephemeris_match"),
    *("ephemeris_source", "ephemeris_match_chance", "ephemeris_match_arcsec", "shared_events"),
    *("shared_period_stars", "shared_period_chance", "neighbour_hosts", "neighbours"),
)
MEASUREMENT_UNITS = {"period_days": u.d, "epoch_bjd": u.d, "next_transit_bjd": u.d}
MEASUREMENT_UNITS |= {"duration_hours": u.h, "depth_ppm": u.Unit(1e-6)}
MEASUREMENT_UNITS |= {"radius_earth": u.earthRad, "temperature_k": u.K}
EXPECTED_UNITS = {
    **MEASUREMENT_UNITS,
    **{f"{name}_err": unit for name, unit in MEASUREMENT_UNITS.items()},
    **{"star_teff": u.K, "star_radius": u.solRad, "star_mass": u.solMass, "star_mag": u.mag},
    **{"ra": u.deg, "dec": u.deg, "ephemeris_match_arcsec": u.arcsec},
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time", NOW.timestamp)
    project = Project.create(tmp_path / "p", "ann")
    put(project, RESULT)
    project.annotations.set_label(1, "binary")
    project.annotations.set_comment(1, "  V-shaped\n")
    project.annotations.set_flag(1, "follow up")
    project.annotations.set_flag(1, "off-target")
    return project


def drop_provenance(row):
    return row[~row.index.str.startswith("dtvet_")]


def test_candidate_columns_equal_star_result(project):
    row = drop_provenance(export_catalogue(project.path).iloc[1])
    assert set(row.index[row.isna()]) == {*BATCH_COLUMNS, *TEAM_COLUMNS}
    flags, comment = crc32(b"follow up;off-target"), crc32(b"V-shaped")
    assert row.pop("checksums") == f"flags_ann: {flags:08x}; comment_ann: {comment:08x}"
    assert row.dropna().to_dict() == EXPECTED_CANDIDATE | {"labels": "ann: binary"}


def test_star_columns_equal_star_result(project):
    project.annotations.set_star_label(0, "variable")
    project.annotations.set_star_comment(0, "spotted")
    row = drop_provenance(export_catalogue(project.path, "--per-star").iloc[0])
    annotations = {"label": "variable", "consensus": "variable", "comment": "spotted"}
    annotations |= {"labels": "ann: variable", "checksums": f"comment_ann: {crc32(b'spotted'):08x}"}
    assert row.to_dict() == EXPECTED_STAR | annotations | {"n_candidates": 3}


def test_table_cells_and_columns_equal_exported_values(project):
    table = project.candidates
    expected = EXPECTED_CANDIDATE | {"flags": "off-target;follow up", "labels": "ann: binary"}
    expected |= {"doubt": 0.25}
    assert {name: table.value(1, name) for name in expected} == expected
    assert {name: table.column(name)[1] for name in expected} == expected


@pytest.mark.filterwarnings("ignore:'earthRad' did not parse as fits unit")
@pytest.mark.parametrize("suffix", ["ecsv", "fits", "vot", "parquet", "mrt"])
def test_formats_state_units_types_and_descriptions(project, tmp_path, suffix):
    check_dtvet("export", project.path, tmp_path / f"a.{suffix}")
    format_name = {"mrt": "ascii.mrt", "vot": "votable"}.get(suffix)
    table = Table.read(tmp_path / f"a.{suffix}", format=format_name)
    columns = {
        f"{name[2:]}_err" if name.startswith("e_") else name: table[name] for name in table.colnames
    }
    units = {name: column.unit for name, column in columns.items() if column.unit}
    if suffix == "fits":  # astropy does not parse "earthRad" as a FITS unit
        units = {name: u.Unit(str(unit)) for name, unit in units.items()}
    assert units == EXPECTED_UNITS
    integers = {name for name, column in columns.items() if column.dtype.kind == "i"}
    counts = {"candidate", "n_transits", "radius_assumed", "n_points", "som_cell", "disputed"}
    # astropy converts Parquet's integer columns to floats if they have nulls.
    empty_counts = set() if suffix == "parquet" else {"shared_period_stars", "neighbour_hosts"}
    assert integers == counts | empty_counts
    assert np.isnan(np.ma.filled(columns["neighbour_hosts"].astype(float), nan)).all()
    description = columns["depth_ppm"].description
    if suffix == "fits":
        description = table.meta[f"TCOMM{table.colnames.index('depth_ppm') + 1}"]
    assert description == "Depth at mid-transit"


@pytest.mark.parametrize(
    ("correction", "expected"),
    [
        (Correction(), ""),
        (Correction(masked=((1.0, 2.0),)), "mask"),
        (Correction(detrend_days=0.5), "detrend"),
    ],
)
def test_corrected_column_names_only_changed_parts(project, correction, expected):
    put(project, result("TIC 1", replace(candidate(), correction=correction)))
    assert project.candidates.value(3, "corrected") == expected


def test_unknown_values_are_exported_as_empty(project):
    put(project, result("TIC 1", candidate(nan, score=nan)), result("TIC 2"))
    row = export_catalogue(project.path).iloc[0]
    assert row[["period_days", "next_transit_bjd", "score", "som_cell", "star_teff"]].isna().all()
    assert row.epoch_bjd == 2458501
    stars = export_catalogue(project.path, "--per-star")
    assert stars.n_candidates.tolist() == [1, 0, 3] and stars.score[:2].isna().all()


def test_orphaned_label_keeps_values_that_vetter_saw(project):
    put(project, replace(RESULT, candidates=RESULT.candidates[:1]))
    row = export_catalogue(project.path).iloc[1]
    names = ("source", "star_id", "period_days", "epoch_bjd", "duration_hours", "depth_ppm", "snr")
    names += ("radius_earth", "radius_assumed", "score", "verdict", "time_system", "sidra_class")
    names += ("survey", "ra", "dec", "label", "comment", "flags")
    expected = {name: EXPECTED_CANDIDATE[name] for name in names}
    assert row[list(names)].to_dict() == expected
    assert (row.status, row.candidate) == ("lost", 2) and pd.isna(row.impact)


def test_several_vetters_annotations_are_combined(project):
    project.vetter = "Ann"
    project.annotations.set_label(1, "planet")
    project.annotations.set_comment(1, "flat")
    project.annotations.set_flag(1, "single transit")
    project.vetter = "bo"
    project.annotations.set_comment(0, "no label")
    first, second, _ = export_catalogue(project.path).itertuples()
    assert (first.vetter, first.comment) == ("bo", "no label") and pd.isna(first.label)
    assert (second.label, second.disputed, second.vetter) == ("unsure", 1, "Ann;ann")
    assert (second.label_Ann, second.label_ann_) == ("planet", "binary")
    assert second.comment == "Ann: flat; ann: V-shaped"
    assert second.flags == "follow up;off-target;single transit"


def test_rows_are_ordered_by_catalogue_number_and_candidate(project):
    star_ids = ["TIC 100", "b", "TIC 9", "KIC 50", "a", "f1_y", "f1_x"]
    put(project, *(result(name, candidate(2), candidate(7.7, 1500.2)) for name in star_ids))
    catalogue = export_catalogue(project.path)
    expected = ["KIC 50", "TIC 9", "TIC 42", "TIC 100", "a", "b", "f1_x", "f1_y"]
    assert list(zip(catalogue.star_id, catalogue.candidate, strict=True)) == [
        (name, number) for name in expected for number in range(1, 4 if name == "TIC 42" else 3)
    ]


def test_chunked_export_equals_single_chunk(project, tmp_path, monkeypatch):
    expected, progress_calls = export_catalogue(project.path), []
    monkeypatch.setattr(export, "_CHUNK", 2)
    row_count = export.export(
        project, tmp_path / "a.csv", "all", progress=lambda *call: progress_calls.append(call)
    )
    assert (row_count, progress_calls) == (3, [(0, 3), (2, 3)])
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "a.csv"), expected)


def test_large_table_cells_are_read_and_refreshed_by_page(project, monkeypatch):
    monkeypatch.setattr("dtvet.storage.column_cache._SMALL_ROWS", 0)
    put(project, *(result(f"KIC {n}", *[candidate(depth=n)] * 8) for n in range(64)))
    depths = [project.candidates.value(id_, "depth_ppm") for id_ in range(3, 515)]
    assert depths == np.arange(64).repeat(8).tolist()
    put(project, result("KIC 63", *[candidate(depth=99.0)] * 8))
    assert project.candidates.value(514, "depth_ppm") == 99


def test_selected_id_that_another_process_removed_is_not_exported(project, tmp_path):
    put(Project.open(project.path), replace(RESULT, candidates=RESULT.candidates[1:]))
    assert export.export(project, tmp_path / "a.csv", [0, 1]) == 1
