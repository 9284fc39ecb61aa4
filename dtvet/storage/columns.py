"""The columns of the queue and the catalogue, in the catalogue's order."""

from typing import NamedTuple


class Column(NamedTuple):
    name: str
    title: str
    description: str
    format: str = ""  # for `format()`; empty for text
    unit: str = ""  # as astropy spells it

    @property
    def text(self) -> bool:
        return not self.format

    @property
    def whole(self) -> bool:
        """Whether it holds counts, which exports write as integers."""
        return self.format == ".0f" and not self.unit


def _error(of: Column) -> Column:
    title, description = f"± {of.title}", f"One-sigma error of {of.name}"
    return Column(f"{of.name}_err", title, description, ".2g", of.unit)


def _named(*columns: Column) -> dict[str, Column]:
    return {column.name: column for column in columns}


_SOURCE = Column("source", "File", "The star's first input file")
_STAR_ID = Column("star_id", "Star", "The star's identifier")
_SCORE = Column("score", "Score", "dtvet's ranking, 0 to 1; not a planet's probability", ".3f")
_SIDRA = Column("sidra_class", "SIDRA", "SIDRA's class of the star")
_STATUS = Column("status", "Status", "found, or lost: labelled, but no longer in the results")

_MEASURED = (
    Column("period_days", "Period (d)", "Orbital period; none for a single transit", ".5f", "d"),
    Column("epoch_bjd", "Epoch", "A mid-transit within the data; see time_system", ".5f", "d"),
    Column("duration_hours", "Duration (h)", "First to last contact", ".2f", "h"),
    Column("depth_ppm", "Depth (ppm)", "Depth at mid-transit", ".0f", "ppm"),
    Column("radius_earth", "Radius (R⊕)", "Planet's radius; see radius_assumed", ".1f", "earthRad"),
)
_FITTED = (
    Column("radius_ratio", "Rp/R*", "Planet's radius over the star's", ".4f"),
    Column("impact", "Impact", "Impact parameter", ".2f"),
    Column("a_over_rstar", "a/R*", "Semi-major axis over the star's radius", ".1f"),
    Column("insolation_earth", "Insolation", "Flux received, relative to the Earth's", ".4g"),
    Column("temperature_k", "Teq (K)", "Equilibrium temperature", ".0f", "K"),
)
_OPINIONS = (
    Column("label", "Label", "planet, binary, variable, junk or unsure: final, else the consensus"),
    Column("vetter", "Vetter", "Who labelled it"),
    Column("comment", "Comment", "The vetters' comments"),
)
_TEAM = (
    Column("reasons", "Reasons", "The vetters' reason codes"),
    Column("tags", "Tags", "The vetters' own tags"),
    Column("final_label", "Final", "The adjudicated label, which overrides the consensus"),
    Column("adjudicator", "Adjudicator", "Who set final_label"),
)
_AGREEMENT = (
    Column("consensus", "Consensus", "The commonest definite label; unsure in a tie"),
    Column("disputed", "Disputed", "1 if definite labels differ and none is final", ".0f"),
    Column("labels", "All labels", "Each vetter's label"),
)
_STELLAR = (
    Column("star_teff", "Teff (K)", "Star's effective temperature", ".0f", "K"),
    Column("star_logg", "log g", "Star's surface gravity, log10 of cm/s2", ".2f"),
    Column("star_radius", "R* (R☉)", "Star's radius", ".2f", "solRad"),
    Column("star_mass", "M* (M☉)", "Star's mass", ".2f", "solMass"),
    Column("star_mag", "Mag", "Star's magnitude in the survey's band", ".2f", "mag"),
    Column("ra", "RA", "Right ascension", ".5f", "deg"),
    Column("dec", "Dec", "Declination", ".5f", "deg"),
    Column("star_assumed", "Assumed", "The star's values that are assumed, not known"),
    Column("sidra_probability", "SIDRA prob.", "SIDRA's probability of its class", ".2f"),
    Column("survey", "Survey", "The mission or survey"),
    Column("field", "Field", "The stars observed together; of several fields, the first"),
    Column("segments", "Data", "The sectors, quarters or files used"),
    Column("n_points", "Points", "Points searched", ".0f"),
    Column("time_system", "Time system", "BJD, or the file's own time if its offset is unknown"),
    Column("notes", "Notes", "Choices made in reading, and stages skipped"),
)
#: Filled by the batch's second pass.
MATCHES = _named(
    Column("known_object", "Known object", "The catalogued object with this star and ephemeris"),
    Column("known_disposition", "Known as", "That object's disposition in its catalogue"),
    Column("known_period_ratio", "P / known P", "This period over the catalogued one", ".3g"),
    Column("ephemeris_match", "Matches", "A nearby star that has the same ephemeris"),
    Column("ephemeris_source", "Likely source", "Which of the two stars the dips come from"),
    Column("ephemeris_match_chance", "Match chance", "Chance probability of that match", ".2g"),
    Column("ephemeris_match_arcsec", "Match (″)", "Distance to that star", ".0f", "arcsec"),
    Column("shared_period_stars", "Share period", "Other stars of the field at this period", ".0f"),
    Column("shared_period_chance", "Period chance", "Chance probability of so many", ".2g"),
    Column("shared_events", "Shared events", "Share of the signal when many stars dip", ".2f"),
    Column("neighbour_hosts", "Possible hosts", "Neighbours that could host the dip", ".0f"),
    Column("neighbours", "Neighbours", "Those neighbours, with the eclipse that each would need"),
)
#: What else that pass stores: the tests failed, and the values that are not columns above.
MATCH_OUTCOMES = ("batch_failed", "compared", "source_chance", "known_false")

CANDIDATE_COLUMNS = _named(
    _SOURCE,
    _STAR_ID,
    Column("candidate", "#", "The candidate's number within its star", ".0f"),
    *_MEASURED,
    Column("snr", "S/N", "Signal-to-noise ratio of the transits", ".1f"),
    _SCORE,
    Column("score_dtarps", "DTARPS", "The DTARPS forest's score", ".3f"),
    Column("score_ngts_wd", "NGTS WD", "The NGTS forest's score, with depth", ".3f"),
    Column("score_ngts_nd", "NGTS ND", "The NGTS forest's score, without depth", ".3f"),
    Column("som_theta1", "θ1", "The SOM's statistic theta1", ".3f"),
    _SIDRA,
    Column("verdict", "Verdict", "PC planet candidate, FP false positive, FA false alarm"),
    Column("failed_tests", "Failed tests", "The tests that failed"),
    *_OPINIONS,
    *map(_error, _MEASURED),
    *(column for fitted in _FITTED for column in (fitted, _error(fitted))),
    Column("n_transits", "Transits", "Transits that have data", ".0f"),
    Column("radius_assumed", "Radius assumed", "1 if radius_earth rests on an assumed star", ".0f"),
    *_STELLAR,
    Column("found_by", "Found by", "The searches that saw it, or single, imported or vetter"),
    Column("bls_periods_days", "BLS periods", "The periods of BLS's highest peaks, in days"),
    Column("corrected", "Corrected", "What a vetter changed before the fit"),
    Column("flags", "Flags", "The vetters' flags"),
    _STATUS,
    *MATCHES.values(),
    Column("next_transit_bjd", "Next transit", "First transit from 0h UT on this day", ".4f", "d"),
    Column("next_transit_bjd_err", "± Next transit", "One-sigma error of that time", ".2g", "d"),
    Column("som_distance", "SOM distance", "Distance from the nearest SOM template", ".3g"),
    Column("som_cell", "SOM cell", "That template's cell: 20 x row + column", ".0f"),
    Column("doubt", "Doubt", "1 at a score of 0.5, falling to 0 at 0 and 1", ".3f"),
    *_AGREEMENT,
    *_TEAM,
)

STAR_COLUMNS = _named(
    _SOURCE,
    _STAR_ID,
    _SIDRA,
    Column("n_candidates", "Candidates", "The star's candidates", ".0f"),
    _SCORE._replace(description="The highest score of the star's candidates"),
    *_OPINIONS,
    *_STELLAR,
    _STATUS,
    *_AGREEMENT,
)

#: The stored columns that hold text, with those that only dtvet reads. The others hold doubles.
TEXT = frozenset(
    {name for name, column in (CANDIDATE_COLUMNS | STAR_COLUMNS).items() if column.text}
    | {"star_prefix", "own_verdict", "own_failed", "batch_failed", "event_field"}
)
#: Between the items of a list in one cell.
SEPARATOR = ";"
