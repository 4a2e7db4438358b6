"""OBO ontologies and SKOS vocabularies, parsed by their libraries from the text alone: no import is followed."""

import io
import logging
import re
from collections import Counter
from typing import Any

from hierviz.base.errors import InputError, listing, shorten
from hierviz.data.trees.details import Details
from hierviz.data.trees.formats import edges
from hierviz.data.trees.formats.builder import Builder
from hierviz.data.trees.formats.edges import NO_LINE, Edge

_UNREAD_LINE = re.compile(r"(?m)^(?!\[|(?:id|name|def|is_a|relationship|is_obsolete):).*$")
_DEFINITION = re.compile(r'(?m)^(def:\s*+"(?:[^"\\\n]|\\.)*+").*$')


def read_obo(text: str, builder: Builder) -> None:
    names, details, found, others, obsolete = {}, {}, [], Counter[str](), set()
    for term in _obo_terms(text):
        key, tags = str(term.id), {clause.raw_tag(): clause for clause in term}
        if "is_obsolete" in tags and tags["is_obsolete"].obsolete:
            obsolete.add(key)
            continue
        names[key] = tags["name"].name if "name" in tags else ""
        details[key] = Details(key, description=tags["def"].definition if "def" in tags else "")
        found += [Edge(NO_LINE, str(clause.term), key) for clause in term if clause.raw_tag() == "is_a"]
        others.update(str(clause.typedef) for clause in term if clause.raw_tag() == "relationship")
    if others:
        builder.notices.append(f"Only “is_a” gives parents. Not used: {others.total():,} of {listing(others)}.")
    if obsolete:
        builder.notices.append(f"Obsolete terms were left out: {listing(sorted(obsolete), 3)}.")
    _build(found, names, details, builder)


def _obo_terms(text: str) -> list[Any]:
    """Parse the terms. The parser is strict, and published cross-references break its rules, so those are blanked."""
    import fastobo

    lines = "".join(f"{line.strip()}\n" for line in text.split("\n"))
    needed = _DEFINITION.sub(r"\1 []", _UNREAD_LINE.sub("", lines))
    try:
        frames = list(fastobo.iter(io.BytesIO(needed.encode(errors="replace")), threads=1))
    except SyntaxError as error:
        raise InputError(f"The OBO file is broken at line {error.lineno}: {listing([error.text or ''])}.") from error
    return [frame for frame in frames if isinstance(frame, fastobo.term.TermFrame)]


def looks_like_skos(text: str) -> bool:
    is_turtle = re.match(
        r"(?i)\s*+(?:#[^\n]*+\s*+)*+(?:@?(?:prefix|base)\s++\S*+\s*+<|<https?://\S++\s++(?:<|a\s))", text
    )
    return bool(is_turtle) or (text.lstrip().startswith("<") and "rdf-syntax-ns#" in text[:5_000])


def read_skos(text: str, builder: Builder) -> None:
    """Read a vocabulary. Concepts go by their labels in English, or else in the commonest language."""
    from rdflib.namespace import RDF, SKOS

    graph = _rdf_graph(text)
    concepts = set(graph.subjects(RDF.type, SKOS.Concept))
    pairs = {*graph.subject_objects(SKOS.narrower), *((b, a) for a, b in graph.subject_objects(SKOS.broader))}
    concepts = concepts or {concept for pair in pairs for concept in pair}
    if not concepts:
        raise InputError("This is RDF, but it has no SKOS concepts. Export an OWL ontology as OBO.")
    languages = Counter(getattr(label, "language", None) or "" for label in graph.objects(None, SKOS.prefLabel))
    preferred = sorted(languages, key=lambda tag: (not tag.startswith("en"), -languages[tag], tag))
    if len(preferred) > 1:
        builder.notices.append(f"The labels in {listing(preferred[:1])} were taken, not {listing(preferred[1:])}.")
    ranks = {tag: rank for rank, tag in enumerate(preferred)}

    def best(concept: Any, *predicates: Any) -> str:
        texts = [text for predicate in predicates for text in graph.objects(concept, predicate)]
        ranked = [(ranks.get(getattr(text, "language", None) or "", len(ranks)), str(text)) for text in texts]
        return min(ranked, default=(0, ""))[1]

    names, details = {}, {}
    for concept in concepts:
        label, code = best(concept, SKOS.prefLabel), best(concept, SKOS.notation)
        names[str(concept)] = code or label
        description = best(concept, SKOS.definition, SKOS.scopeNote)
        details[str(concept)] = Details(str(concept), label if code else "", description)
    if outside := sum(not concepts.issuperset(pair) for pair in pairs):
        builder.notices.append(f"Not used: {outside:,} of the links, to concepts that the file does not define.")
    found = [Edge(NO_LINE, str(above), str(below)) for above, below in pairs if concepts.issuperset((above, below))]
    found.sort(key=lambda edge: (names[edge.parent], names[edge.child], edge))
    _build(found, dict(sorted(names.items(), key=lambda item: item[::-1])), details, builder)


def _rdf_graph(text: str) -> Any:
    import rdflib

    is_xml = re.match(r"\s*+<(?:[?!]|[\w:]++\s)", text)
    if re.search(r"<!ENTITY[^>]*?(?:&(?!amp;)|SYSTEM|PUBLIC)", text):
        raise InputError("The RDF file defines entities by others, or by other files. Save it as Turtle.")
    logging.getLogger("rdflib").addHandler(logging.NullHandler())  # or it prints each odd date that it meets
    data = re.sub(r"\A\s*+<\?xml[^>]*+>", "", text)  # the encoding that it declares no longer holds
    try:
        return rdflib.Graph().parse(data=data, format="xml" if is_xml else "turtle", publicID="urn:concept:")
    except Exception as error:  # its parsers raise many kinds
        cause = shorten(" ".join(str(error).split()), 100)
        raise InputError(f"The {'RDF/XML' if is_xml else 'Turtle'} is broken: {cause}.") from error


def _build(found: list[Edge], names: dict[str, str], details: dict[str, Details], builder: Builder) -> None:
    """Add the terms to a builder. A term with neither parents nor children is a class at the top."""
    uses = Counter((parent, names.get(child)) for _, parent, child in set(found))
    linked = {end for _, *ends in found for end in ends}
    namesakes = {child for _, parent, child in found if names.get(child) and uses[parent, names[child]] > 1}
    names = {key: f"{name} ({key})" if key in namesakes else name for key, name in names.items()}
    numbers = edges.build([*found, *(Edge(NO_LINE, "", key) for key in names if key not in linked)], names, builder)
    for key, own in details.items():
        builder.describe(numbers[key], own)
