# Only these rules write outside work/. Their outputs stay in place until they are replaced.


rule publish_site:
    """Publishes the map with every optional output that is requested, or was published before."""
    input:
        list_published_prerequisites,
        staged=list_staged_outputs,
        checksums=f"{WORK}/checksums.json",
    output:
        update(f"{SITE}/depth.tif"),
        update(f"{SITE}/quality.tif"),
        report(update(f"{SITE}/metrics.csv"), caption="../captions/metrics.rst", category="{site}"),
        report(update(f"{SITE}/report.html"), caption="../captions/report.rst", category="{site}"),
    log:
        f"{LOGS}/publish_site.log",
    wildcard_constraints:
        site=ALL_SITES,
    localrule: True
    conda:
        get_environment("geo")
    threads: 1
    resources:
        mem_mb=scale_memory(300),
        runtime=scale_runtime(30),
    script:
        "../scripts/publish_outputs.py"


use rule publish_site as publish_named_output with:
    output:
        update(f"{SITE}/{{output}}"),
    log:
        f"{LOGS}/publish/{{output}}.log",
    wildcard_constraints:
        site=ALL_SITES,
        output=match_any(["soundings.parquet", *publishing.OPTIONAL_OUTPUTS]).replace(r"\*", r"\w+"),


rule write_index:
    input:
        expand("results/{site}/{name}", site=SITES, name=["metrics.csv", "report.html"]),
    output:
        update(INDEX),
    log:
        "resources/logs/write_index.log",
    localrule: True
    conda:
        get_environment("geo")
    threads: 1
    resources:
        mem_mb=scale_memory(300),
        runtime=scale_runtime(10),
    params:
        kinds={name: site.kind for name, site in SITES.items()},
    script:
        "../scripts/write_index.py"
