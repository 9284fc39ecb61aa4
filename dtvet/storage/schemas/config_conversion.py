"""Conversions of Settings and ReadOptions to and from their stored schemas."""

from dtvet.io.options import ReadOptions
from dtvet.settings import Settings
from dtvet.storage.schemas import config_v2 as schema


def dump_settings(settings: Settings) -> schema.Settings:
    return schema.Settings(
        period_min=float(settings.period_min),
        period_max=float(settings.period_max),
        duration_max_hours=float(settings.duration_max_hours),
        searches=tuple(settings.searches),
        max_candidates=int(settings.max_candidates),
        further_snr=float(settings.further_snr),
        paper_tcf_grid=bool(settings.paper_tcf_grid),
        thresholds={name: float(value) for name, value in settings.thresholds.items()},
    )


def load_settings(stored: schema.Settings) -> Settings:
    return Settings(
        period_min=stored.period_min,
        period_max=stored.period_max,
        duration_max_hours=stored.duration_max_hours,
        searches=stored.searches,
        max_candidates=stored.max_candidates,
        further_snr=stored.further_snr,
        paper_tcf_grid=stored.paper_tcf_grid,
        thresholds=stored.thresholds,
    )


def dump_read_options(options: ReadOptions) -> schema.ReadOptions:
    return schema.ReadOptions(
        time_column=options.time_column,
        value_column=options.value_column,
        error_column=options.error_column,
        id_column=options.id_column,
        value_kind=options.value_kind,
        time_offset=None if options.time_offset is None else float(options.time_offset),
    )


def load_read_options(stored: schema.ReadOptions) -> ReadOptions:
    return ReadOptions(
        time_column=stored.time_column,
        value_column=stored.value_column,
        error_column=stored.error_column,
        id_column=stored.id_column,
        value_kind=stored.value_kind,
        time_offset=stored.time_offset,
    )
