"""Scripted stand-ins for a model, the speech engines and a caller, for testing apps with no weights and no network."""

from antiphon.testing.line import ScriptedLine
from antiphon.testing.model import ScriptedModel
from antiphon.testing.speech import ScriptedRecogniser, ScriptedSynthesiser

__all__ = ["ScriptedLine", "ScriptedModel", "ScriptedRecogniser", "ScriptedSynthesiser"]
