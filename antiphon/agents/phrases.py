"""What the server itself says, and the voice it says it in, by language."""

from typing import Literal

DEFAULT_VOICES = {"en": "en_US-ljspeech-medium", "ru": "ru_RU-denis-medium"}

Phrase = Literal[
    "failed",
    "limit_exceeded",
    "spending_limit",
    "step_failed",
    "confirm",
    "repeat_running",
    "repeat_unknown",
    "repeat_done",
    "declined",
    "operator",
    "idle",
    "goodbye",
    "too_long",
    "transferring",
    "transfer_failed",
    "person_wanted",
    "yes",
    "no",
    "approve",
    "refuse",
    "approved",
    "refused",
    "closed",
    "not_yours",
    "not_readable",
    "not_heard",
    "too_large",
    "too_late",
    "file_not_sent",
    "handed_back",
    "not_delivered",
]

_PHRASES: dict[str, dict[Phrase, str]] = {
    "en": {
        "failed": "Sorry, something went wrong. Could you say that again?",
        "limit_exceeded": "Sorry, I could not finish that. Could we take it one step at a time?",
        "spending_limit": "Sorry, I am not available at the moment. Please try again later.",
        "step_failed": "Sorry, I could not do that.",
        "confirm": "Shall I go ahead?",
        "repeat_running": "The same action is already under way, so this would do it twice.",
        "repeat_unknown": "The same action was tried before and may have gone through, so this could do it twice.",
        "repeat_done": "The same action has just been done, so this would do it twice.",
        "declined": "That has not been done.",
        "operator": "This needs approval, and I have asked for it.",
        "idle": "Are you still there?",
        "goodbye": "Thank you for calling. Goodbye.",
        "too_long": "I am sorry, we have run out of time for this call. Goodbye.",
        "transferring": "One moment, I am putting you through.",
        "transfer_failed": "Sorry, nobody can take your call just now.",
        "person_wanted": "I have asked a colleague to join us.",
        "yes": "Yes",
        "no": "No",
        "approve": "Approve",
        "refuse": "Refuse",
        "approved": "Approved",
        "refused": "Refused",
        "closed": "This question is no longer open.",
        "not_yours": "This question is for someone else.",
        "not_readable": "Sorry, I could not open that. Could you write it as text?",
        "not_heard": "Sorry, I could not make out that voice message. Could you write it?",
        "too_large": "Sorry, that is too large for me to take.",
        "too_late": "Sorry, your message has only just reached me. If you still need this, please write again.",
        "file_not_sent": "Sorry, this file cannot be sent here:",
        "handed_back": "The agent is answering again.",
        "not_delivered": "A message has not been delivered:",
    },
    "ru": {
        "failed": "Извините, что-то пошло не так. Повторите, пожалуйста.",
        "limit_exceeded": "Извините, не получилось довести это до конца. Давайте попробуем по шагам.",
        "spending_limit": "Извините, сейчас я не могу ответить. Пожалуйста, обратитесь позже.",
        "step_failed": "Извините, сделать это не получилось.",
        "confirm": "Выполнить?",
        "repeat_running": "Такое же действие уже выполняется, поэтому оно повторится.",
        "repeat_unknown": "Такое же действие уже запускалось и могло выполниться, поэтому оно может повториться.",
        "repeat_done": "Такое же действие только что выполнено, поэтому оно повторится.",
        "declined": "Действие не выполнено.",
        "operator": "Для этого нужно одобрение, запрос уже отправлен.",
        "idle": "Вы меня слышите?",
        "goodbye": "Спасибо за звонок. До свидания.",
        "too_long": "К сожалению, время разговора истекло. До свидания.",
        "transferring": "Одну минуту, соединяю.",
        "transfer_failed": "К сожалению, сейчас никто не может ответить.",
        "person_wanted": "Зову сотрудника, он скоро подключится.",
        "yes": "Да",
        "no": "Нет",
        "approve": "Одобрить",
        "refuse": "Отклонить",
        "approved": "Одобрено",
        "refused": "Отклонено",
        "closed": "Этот вопрос уже закрыт.",
        "not_yours": "Этот вопрос адресован не вам.",
        "not_readable": "Извините, не получилось это открыть. Напишите, пожалуйста, текстом.",
        "not_heard": "Извините, не получилось разобрать голосовое сообщение. Напишите, пожалуйста, текстом.",
        "too_large": "Извините, это слишком большое сообщение.",
        "too_late": "Извините, ваше сообщение дошло только сейчас. Если вопрос ещё в силе, напишите снова.",
        "file_not_sent": "Извините, этот файл нельзя отправить сюда:",
        "handed_back": "Снова отвечает агент.",
        "not_delivered": "Сообщение не доставлено:",
    },
}
_APOLOGIES: dict[str, Phrase] = {
    "limit_exceeded": "limit_exceeded",
    "spending_limit": "spending_limit",
    "step_failed": "step_failed",
    "declined": "declined",
    "expired": "declined",
}


def phrase(name: Phrase, language: str) -> str:
    return _PHRASES.get(language, _PHRASES["en"])[name]


def apology_for(code: str) -> Phrase:
    return _APOLOGIES.get(code, "failed")


def yes_or_no(value: bool, language: str) -> str:
    return phrase("yes" if value else "no", language).lower()
