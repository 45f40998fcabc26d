"""The documents that tell Twilio what to do with a call. It hangs up at the end of each."""

from xml.etree.ElementTree import Element, SubElement, tostring

from yarl import URL

_LEAST_RING_S = 5


def stream(url: URL, **parameters: str) -> str:
    noun = SubElement(connect := Element("Connect"), "Stream", url=str(url))
    for name, value in parameters.items():
        SubElement(noun, "Parameter", name=name, value=value)
    return _response(connect)


def dial(to: str, ring_s: int, caller_id: str | None, report_to: URL | None = None) -> str:
    """`report_to` is told when the target answers, and asked what to do when that is over or has failed."""
    verb = Element("Dial", timeout=str(max(ring_s, _LEAST_RING_S)), answerOnBridge="true")
    target = SubElement(verb, "Sip" if to.startswith("sip") else "Number")
    target.text = to
    if caller_id:
        verb.set("callerId", caller_id)
    if report_to:
        verb.set("action", str(report_to))
        target.attrib.update(statusCallback=str(report_to), statusCallbackEvent="answered")
    return _response(verb)


def busy() -> str:
    return _response(Element("Reject", reason="busy"))


def hang_up() -> str:
    return _response(Element("Hangup"))


def _response(verb: Element) -> str:
    response = Element("Response")
    response.append(verb)
    return tostring(response, encoding="unicode")
