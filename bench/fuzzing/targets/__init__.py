"""Every parser written here, with valid samples and what should hold of its result."""

from bench.fuzzing.targets import channels, documents, models, nodes, personal, settings, speech, tools

TARGETS = [
    target
    for module in (settings, channels, models, speech, tools, documents, personal, nodes)
    for target in module.TARGETS
]
