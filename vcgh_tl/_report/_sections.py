"""What the report shows of each step."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .. import _state, get, pl
from .._logging import logger
from ..pl._samples import noun, row_noun
from ._figures import SHOWN_DPI, Picture, draw, karyotype_size
from ._search import descriptions
from ._summary import called_regions, quality
from ._tables import Table, loci, table

_NETWORKS_DRAWN = 3
_LEVELS = {2: "+2", 1: "+1", -1: "-1", -2: "-2"}
_MOST_GROUPS = 40  # in the legend of the heatmap


class Section(NamedTuple):
    """A heading's worth of the page."""

    name: str
    title: str
    text: str = ""
    pictures: Sequence[Picture] = ()
    tables: Sequence[Table] = ()


def sections(results: _state.Results) -> list[Section]:
    """The sections in order. One whose results are out of date says only that."""
    parts = [_genome(results)]
    for step, build in _OPTIONAL.items():
        if not results.has(step):
            continue
        try:
            results.require(step)
        except ValueError as error:
            logger.warning(f"The report leaves out `{step.call}`. {error}")
            text = (
                f"Left out: {step.call} was run on other {row_noun(results)}s, or other data, than these. Run it again."
            )
            parts.append(Section(step.name, step.name.replace("_", " ").capitalize(), text))
        else:
            parts.append(build(results))
    return [*parts, _quality(results), _regions(results)]


def _genome(results: _state.Results) -> Section:
    n, unit = results.adata.n_obs, noun(results)
    caption = f"A row for each {row_noun(results)}. Red is gain and blue is loss."
    kind = None if results.holds(_state.Results.log2) else "state"  # the user's own calls come without ratios
    groupby = results.group.name if results.is_cells and results.group.nunique() <= _MOST_GROUPS else None
    size = (10, max(2.2, 1.5 + 0.14 * n) if n <= 50 else 6)
    pictures = [draw(results, pl.heatmap, size, "Genome heatmap", caption, kind=kind, groupby=groupby)]
    uncounted = "Normal cells" if results.is_cells else "References"
    caption = f"The share of {unit}s with a gain (upwards) or a loss (downwards). {uncounted} do not count."
    pictures.append(
        draw(
            results,
            pl.frequency,
            (10, 5 if results.holds(_state.Results.common_regions) else 3.4),
            "Frequency",
            caption,
        )
    )
    caption = "The LOD score of loss, left of each chromosome, and that of gain, right of it."
    pictures.append(draw(results, pl.ideogram, karyotype_size(results), "Ideograms", caption))
    return Section("genome", "Genome", pictures=pictures)


def _quality(results: _state.Results) -> Section:
    frame, unit = quality(results), noun(results)
    text = f"How much of each {unit} is altered. Genes altered is the share of the scanned genes in a called region."
    if "noise" in frame:
        text += " Noise is the robust standard deviation of log2 ratios, from the steps between neighbouring genes."
    columns = f"{unit} role quality reason clone n_rows n_cells aneuploid noise missing altered n_gains n_losses"
    return Section("quality", "Quality", text, tables=[table("quality", f"{unit.title()}s", frame, columns)])


def _regions(results: _state.Results) -> Section:
    unit = noun(results)
    frame = called_regions(results).rename(columns={"sample": unit})
    if "level" in frame:  # results saved before there were levels have none
        frame = frame.assign(call=frame["level"].map(_LEVELS), symbols=frame["genes"])
    columns = f"{unit} state call probability cytoband locus n_genes log2_ratio lod qvalue symbols"
    text = (
        f"The gains and losses of each {unit}. The probability is that of an amplification (+2) or a deep deletion "
        "(-2). These calls are for research, and need confirming in DNA."
    )
    text = text if len(frame) else "No gain or loss was called."
    return Section("regions", "Regions", text, tables=[table("regions", "Called regions", frame, columns)])


def _common_regions(results: _state.Results) -> Section:
    frame = get.common_regions(results.adata, key=results.key)
    frame = frame.assign(wide=loci(frame, "wide_start", "wide_end"))
    columns = "region state level cytoband locus wide n_samples frequency n_genes qvalue compare_qvalue"
    text = (
        "Gains and losses that recur more often than chance gives. The position is what all carriers share; one "
        "carrier, or a tenth of them, may miss the wider limits."
    )
    return Section("common", "Common regions", text, tables=[table("common", "Common regions", frame, columns)])


def _candidate_genes(results: _state.Results) -> Section:
    frame = get.candidate_genes(results.adata, key=results.key).sort_values(["rank", "region"])
    frame = frame.assign(description=descriptions(frame["symbol"], results.genome))
    columns = "region state rank symbol description cytoband log2_change dosage_r qvalue"
    text = (
        "The genes of each common region, best first. The change is that of carriers against the others. The regions "
        "were found from the same expression, so a high rank does not prove that a gene drives the tumour."
    )
    return Section("candidates", "Candidate genes", text, tables=[table("candidates", "Genes", frame, columns)])


def _concordance(results: _state.Results) -> Section:
    overall, samples, sizes = (
        get.concordance(results.adata, by=by, key=results.key) for by in ("overall", "sample", "size")
    )
    unit = noun(results)
    caption = "Regions from expression, left of each chromosome, and from DNA, right. Agreement is a mirror image."
    picture = draw(results, pl.compare_dna, karyotype_size(results), "Expression against DNA", caption)
    samples = samples.rename(columns={"sample": unit}).assign(swap=samples["swap"].map({True: "yes", False: "no"}))
    tables = [
        table("dna-overall", "Overall (median r)", overall, "r gain_f1 loss_f1"),
        table("dna-samples", f"By {unit}", samples, f"{unit} r dna_sd gain_f1 loss_f1 best_match swap"),
        table("dna-sizes", "By size of event", sizes, "state size n_events sensitivity precision f1"),
    ]
    text = "Agreement with measured copy number. Sensitivity, precision and F1 count genes."
    return Section("dna", "DNA concordance", text, [picture], tables)


def _clones(results: _state.Results) -> Section:
    n, columns = results.clone.nunique(), "clone n_cells state cytoband locus n_genes log2_ratio"
    if not n:
        return Section("clones", "Clones", "No clone was found.")
    caption = "Each clone's copy number. A line marks what its closest relative lacks."
    picture = draw(results, pl.clones, (10, min(1.3 + 0.42 * n, 14)), "Clones", caption)
    regions, differences = (
        get.clones(results.adata, kind=kind, key=results.key) for kind in ("regions", "differences")
    )
    tables = [
        table("clone-regions", "Gains and losses", regions, columns),
        table("clone-differences", "What sets each clone apart", differences, columns),
    ]
    return Section("clones", "Clones", pictures=[picture], tables=tables)


def _networks(results: _state.Results) -> Section:
    frame = get.networks(results.adata, key=results.key)
    caption = "Gene pairs by their mutual information, observed and after permutation."
    pictures = [draw(results, pl.mi_distribution, (5, 3.8), "Mutual information", caption)]
    # Those that copy number explains come first: the largest are mostly tissue programs.
    drawn = (
        frame.sort_values("verdict", key=lambda v: v != "aneuploidy", kind="stable") if "verdict" in frame else frame
    )
    for name, n_genes in drawn[["network", "n_genes"]].head(_NETWORKS_DRAWN).itertuples(index=False):
        size = (5, 3.8) if n_genes <= 20 else (9, 6)
        caption = "Genes are coloured by chromosome."
        pictures.append(draw(results, pl.network, size, f"Network {name}", caption, network=name))
    pictures.sort(key=lambda picture: picture.width > 7 * SHOWN_DPI)  # small ones together, side by side
    frame = frame.assign(genes=[", ".join(map(str, genes)) for genes in frame["symbols"]])
    columns = "network n_genes n_edges Chromosome qvalue copy_number_r verdict genes"
    text = "Genes whose calls move together across the cohort."
    return Section("networks", "Networks", text, pictures, [table("networks", "Networks", frame, columns)])


def _enrichment(results: _state.Results) -> Section:
    frame, settings = get.enrichment(results.adata, key=results.key), results.settings(_state.CHROMOSOME_ENRICHMENT)
    size = (10, max(3, 1.2 + 0.2 * min(frame["network"].nunique(), 25)))
    picture = draw(results, pl.enrichment, size, "Chromosome enrichment", "Where the genes of each network crowd.")
    columns = "network Chromosome n_genes observed expected qvalue copy_number_r verdict"
    enriched = table("enrichment", "Enriched chromosomes", frame[frame["qvalue"] <= settings.alpha], columns)
    text = f"Evidence of copy number: {results.found(_state.CHROMOSOME_ENRICHMENT).evidence}."
    return Section("enrichment", "Enrichment", text, [picture], [enriched])


_OPTIONAL: dict[_state.AnyStep, Callable[[_state.Results], Section]] = {
    _state.COMMON_REGIONS: _common_regions,
    _state.CANDIDATE_GENES: _candidate_genes,
    _state.COMPARE_DNA: _concordance,
    _state.FIND_CLONES: _clones,
    _state.RELEVANCE_NETWORKS: _networks,
    _state.CHROMOSOME_ENRICHMENT: _enrichment,
}
