"""Fails when a setting is added to apps, until someone has said whether it could reach the host."""

from antiphon import App
from antiphon.agents.app.settings import Outgoing
from antiphon.server.confinement.authorship import AIMED_BY
from antiphon.server.confinement.checks import ADDRESSES

# Each of these is refused, listed or fenced by antiphon/server/confinement, and has a test beside this one.
CONFINED = """
    App: secrets
    Agent: output
    ModelSettings: base_url local context_tokens
    Recognition: base_url model
    Synthesis: base_url voice
    Embeddings: base_url local
    Pseudonyms: model
    KnowledgeBase: paths
    ToolSettings: python prepare untrusted parameters
    Untrusted: env read
    Http: url
    Mcp: url command args env
    Auth: issuer
    Builtin: url
    Webhook: url
    Imap: host port ca_file
    Twilio: api_base
    Telegram: api_base
    WhatsApp: api_base
    AmoCrm: api_base
    Salesbot: account
    Channels: sip asterisk
    Sip: numbers allow server proxy user password auth_user register_s transport codecs srtp transfer
    Asterisk: secret
    Phone: overflow
    Transfer: to
"""
# None of these names code, a command, a file, a model to load or a place to connect to.
HARMLESS = """
    App: name language timezone start greeting phrases models speech agents tools tool_groups modes knowledge
    App: pseudonymise steps max_steps timeout_s vars triggers channels phone recording webhook operator_webhook
    App: operator_wait_s expires_s keep_days
    Agent Say Ask CallTool SetVars Branch ForEach Wait Load Save Send End: next retries on_error enabled
    Agent: role goal instructions model sampling dialogue reply query limits context tools knowledge
    Agent: handoffs voice speech
    Say: say
    Ask: ask
    CallTool: tool args
    SetVars: set
    Branch: branch
    Way: when next
    ForEach: for_each do
    Wait: wait
    Load: load default
    Save: save value
    Send: send to channel start vars
    End: end output
    Sampling: temperature top_p presence_penalty frequency_penalty max_tokens
    Limits: steps tools_per_step seconds
    Context: shared last_messages tokens tool_groups summary
    Voice: barge_in barge_in_delay_ms llm_timeout_ms fillers patience idle longest_call_s
    Fillers: after_ms phrases
    Idle: after_ms prompt goodbye
    AgentSpeech: tts
    Greeting: text interruptible
    ModelSettings Recognition Synthesis: api_key extra_body fallback fallback_after_s
    ModelSettings: model max_tokens_parameter vision price
    Price: input output
    Speech: vad stt tts
    Detection Synthesis: model
    Recognition: hints
    KnowledgeBase: language embeddings passages
    Embeddings: model api_key query_prefix passage_prefix min_similarity
    Pseudonyms: keep regions
    ToolSettings: http mcp builtin allow for_agents modes description bind confirm read_only idempotent fillers
    ToolSettings: timeout_s max_result_characters cost
    ToolGroup: description tools keywords
    Confirm: text by expires_s
    Untrusted: memory_mb
    Http: method headers query body auth
    Mcp: headers auth send_user
    Auth: api_key header username password client_id client_secret scope
    Builtin: name max_rows max_exported_rows model week_starts
    Recording: keep_days
    Webhook: secret
    Trigger: schedule timezone input webhook imap start enabled
    SignedWebhook: secret header
    Imap: tls username password folder poll_s max_mb
    Channels: web twilio telegram whatsapp amocrm salesbot
    Web: origins vars user_secret signed_in_only title color position suggestions calls uploads
    Twilio: account_sid auth_token number machine_detection
    Telegram WhatsApp: fresh_after_s gather_ms voice_replies token
    Telegram: webhook_secret allow groups operators operators_chat
    WhatsApp: phone_number_id app_secret verify_token template
    WhatsAppTemplate: name language parameters
    AmoCrm: channel_id secret bot_id account_id channels hand_back hand_back_after_s
    Salesbot: fresh_after_s client_secret token
    Phone: transfers outbound ring_s keypad_pause_ms
    Transfer: description
    Outbound: prefixes voicemail_by_words
"""


def settings_in(table):
    lines = (line.split(":") for line in table.strip().splitlines())
    return {f"{group}.{key}" for groups, keys in lines for group in groups.split() for key in keys.split()}


def test_every_setting_is_classed_as_harmless_or_confined():
    schema = App.model_json_schema()
    groups = schema["$defs"] | {"App": schema}
    every = {f"{name}.{key}" for name, group in groups.items() for key in group.get("properties", ())}
    assert every == settings_in(CONFINED) ^ settings_in(HARMLESS)


def test_every_group_with_an_address_takes_a_fence_and_loses_the_files_trust_when_that_changes():
    for kind, key in ADDRESSES.items():
        if kind.__name__ != "Auth":  # It is part of `mcp`.
            assert issubclass(kind, Outgoing)
            assert key in AIMED_BY[kind]
