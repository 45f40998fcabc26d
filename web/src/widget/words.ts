/** Everything that the widget itself says, in each of its languages. */

const english = {
  language: "en",
  open: "Open the chat",
  close: "Close the chat",
  unread: (count: number) => `Unread: ${count}`,
  again: "New conversation",
  againQuestion: "Leave this conversation for a new one?",
  againYes: "Start again",
  cancel: "Cancel",
  dismiss: "Dismiss",
  history: "Conversation",
  latest: "Go to the latest message",
  welcome: "How can we help?",
  you: "You",
  agent: "Assistant",
  today: "Today",
  typing: "The assistant is typing",
  handoff: (agent: string) => `You are now talking to ${agent}`,
  takeover: (person: string) => (person ? `${person} has joined the conversation` : "A person has been asked to join"),
  handback: (person: string) => `${person && `${person} has left. `}The assistant is back`,
  spoken: "Spoken",
  copy: "Copy the code",
  sources: "Sources",
  figure: {
    chart: "Chart",
    diagram: "Diagram",
    table: "Show as a table",
    source: "Show as text",
    enlarge: "Enlarge",
    close: "Close",
    undrawn: "This could not be drawn.",
    mistake: (line: number) => `Line ${line} has a mistake.`,
    tooLarge: "It is too large.",
    unknown: "Its type is not supported.",
  },
  save: (name: string) => `Download ${name}`,
  remove: (name: string) => `Remove ${name}`,
  message: "Message",
  placeholder: "Write a message…",
  send: "Send",
  stop: "Stop the reply",
  attach: "Attach files",
  drop: "Drop files to attach them",
  confirm: "Confirm",
  decline: "Decline",
  expires: (when: string) => `Expires: ${when}`,
  operator: "Waiting for an operator",
  call: "Start a call",
  calling: "On a call",
  callHint: "Talk or type. You can interrupt at any time.",
  mute: "Mute",
  muted: "Microphone off",
  hangUp: "Hang up",
  ended: "This conversation has ended",
  tooLong: (limit: string) => `That message is too long: the limit is ${limit} characters.`,
  tooLarge: (name: string, limit: string) => `${name} is too large: the limit is ${limit}.`,
  tooMany: (limit: number) => `Too many files: the limit is ${limit} for one message.`,
  empty: (name: string) => `${name} is empty.`,
  /** For a problem with no words here. In English its own message says more. */
  otherProblem: "",
  /** Of the connection, a call and an entry, which share no name that they mean differently. */
  states: {
    connecting: "Connecting…",
    idle: "Online",
    reconnecting: "Reconnecting…",
    refused: "Unavailable",
    listening: "Listening",
    thinking: "Thinking",
    speaking: "Speaking",
    sending: "Sending…",
    interrupted: "Interrupted",
    approved: "Approved",
    running: "Running…",
    done: "Done",
    failed: "Failed",
    declined: "Declined",
    expired: "Expired",
    unknown: "Outcome unknown: it may or may not have happened",
  } as Record<string, string>,
  /** By code. The client library's own problems are already worded in English for the person. */
  problems: {
    no_answer: "The assistant could not answer. Please try again.",
    step_failed: "That could not be completed.",
    timeout: "This conversation has run out of time.",
    outcome_unknown: "That may or may not have gone through. Please check before trying again.",
    unauthorised: "Please sign in to continue.",
    rate_limited: "Too many requests. Please wait a moment.",
    not_pending: "That question is no longer open.",
    unknown_file: "That file is no longer available.",
    server_full: "All lines are busy. Try again later, or type instead.",
    speech_unavailable: "Calls are unavailable just now. You can still type.",
  } as Record<string, string>,
};

export type Words = typeof english;

const russian: Words = {
  language: "ru",
  open: "Открыть чат",
  close: "Закрыть чат",
  unread: (count) => `Непрочитанных: ${count}`,
  again: "Новый разговор",
  againQuestion: "Закончить этот разговор и начать новый?",
  againYes: "Начать заново",
  cancel: "Отмена",
  dismiss: "Скрыть",
  history: "Разговор",
  latest: "К последнему сообщению",
  welcome: "Чем можем помочь?",
  you: "Вы",
  agent: "Ассистент",
  today: "Сегодня",
  typing: "Ассистент печатает",
  handoff: (agent) => `Теперь вам отвечает ${agent}`,
  takeover: (person) => (person ? `К разговору подключился оператор ${person}` : "Мы позвали оператора"),
  handback: (person) => `${person && `Оператор ${person} отключился. `}Вам снова отвечает ассистент`,
  spoken: "Голосом",
  copy: "Копировать код",
  sources: "Источники",
  figure: {
    chart: "График",
    diagram: "Схема",
    table: "Показать таблицей",
    source: "Показать текстом",
    enlarge: "Увеличить",
    close: "Закрыть",
    undrawn: "Не удалось нарисовать.",
    mistake: (line) => `Ошибка в строке ${line}.`,
    tooLarge: "Схема слишком большая.",
    unknown: "Такой тип схемы не поддерживается.",
  },
  save: (name) => `Скачать ${name}`,
  remove: (name) => `Убрать ${name}`,
  message: "Сообщение",
  placeholder: "Сообщение…",
  send: "Отправить",
  stop: "Остановить ответ",
  attach: "Прикрепить файлы",
  drop: "Перетащите файлы сюда",
  confirm: "Подтвердить",
  decline: "Отклонить",
  expires: (when) => `Действует до ${when}`,
  operator: "Ожидает подтверждения оператора",
  call: "Позвонить",
  calling: "Идёт звонок",
  callHint: "Говорите или пишите. Перебить можно в любой момент.",
  mute: "Выключить микрофон",
  muted: "Микрофон выключен",
  hangUp: "Завершить звонок",
  ended: "Разговор завершён",
  tooLong: (limit) => `Сообщение слишком длинное. Максимум символов: ${limit}.`,
  tooLarge: (name, limit) => `Файл ${name} слишком большой: максимум ${limit}.`,
  tooMany: (limit) => `Слишком много файлов: максимум ${limit} в сообщении.`,
  empty: (name) => `Файл ${name} пуст.`,
  otherProblem: "Что-то пошло не так. Попробуйте ещё раз позже.",
  states: {
    connecting: "Подключение…",
    idle: "В сети",
    reconnecting: "Восстанавливаем связь…",
    refused: "Недоступно",
    listening: "Слушаю",
    thinking: "Думаю",
    speaking: "Говорю",
    sending: "Отправляется…",
    interrupted: "Прервано",
    approved: "Подтверждено",
    running: "Выполняется…",
    done: "Готово",
    failed: "Ошибка",
    declined: "Отклонено",
    expired: "Срок истёк",
    unknown: "Неизвестно, выполнено ли действие",
  },
  problems: {
    no_answer: "Ассистент не смог ответить. Попробуйте ещё раз.",
    step_failed: "Не удалось выполнить действие.",
    outcome_unknown: "Неизвестно, выполнено ли действие. Проверьте, прежде чем повторять.",
    timeout: "Время разговора истекло.",
    app_changed: "Сервис обновился, и этот разговор нельзя продолжить. Начните новый.",
    unauthorised: "Войдите, чтобы продолжить.",
    rate_limited: "Слишком много запросов. Подождите немного.",
    not_pending: "Этот вопрос уже закрыт.",
    unknown_file: "Файл больше недоступен.",
    server_full: "Все линии заняты. Позвоните позже или напишите.",
    speech_unavailable: "Звонки сейчас недоступны. Напишите сообщение.",
    speech_failed: "Ошибка обработки речи. Попробуйте ещё раз.",
    insecure_page: "Микрофон работает только на страницах с HTTPS. Напишите сообщение.",
    microphone_denied: "Микрофон заблокирован. Разрешите его в настройках сайта рядом с адресной строкой.",
    microphone_missing: "Микрофон не найден. Подключите его или напишите сообщение.",
    microphone_busy: "Микрофон недоступен. Закройте программы, которые его используют.",
    microphone_lost: "Микрофон отключён, звонок завершён.",
    call_failed: "Не удалось позвонить. Попробуйте ещё раз.",
    call_lost: "Звонок прервался. Позвоните ещё раз.",
    session_replaced: "Прежний разговор недоступен, начат новый.",
    session_ended: "Разговор завершён.",
    upload_failed: "Не удалось отправить файл. Прикрепите его ещё раз.",
    signed_out: "Вы вышли из аккаунта. Сообщение будет отправлено, когда вы снова войдёте.",
    too_many_files: "Слишком много файлов.",
    unreachable: "Нет связи с сервером.",
    too_large: "Сообщение или файл слишком большие.",
  },
};

/** Codes for a reply that failed, whose causes mean nothing to a visitor. */
const NO_ANSWER = /^(model_.*|empty_reply|bad_output|template_failed|limit_exceeded)$/;
/** Codes whose message is one of the app's own phrases, in its language. */
const PHRASED = /^(declined|expired|spending_limit)$/;

/** The first of these language tags that the widget speaks, or else English. */
export function wordsFor(...tags: (string | null | undefined)[]): Words {
  return /^ru/i.test(tags.find((tag) => /^(en|ru)\b/i.test(tag ?? "")) ?? "") ? russian : english;
}

export function explain(words: Words, code: string, message: string): string {
  if (PHRASED.test(code)) return message;
  return words.problems[NO_ANSWER.test(code) ? "no_answer" : code] ?? (words.otherProblem || message);
}

/** Dates follow the reader's own region where it shares the widget's language. */
export function dateIn({ language }: Words, date: Date, parts: Intl.DateTimeFormatOptions): string {
  return date.toLocaleString(navigator.language.startsWith(language) ? navigator.language : language, parts);
}

export function isToday(date: Date): boolean {
  return date.toDateString() === new Date().toDateString();
}

export function sizeIn({ language }: Words, bytes: number): string {
  const [unit, size] = bytes < 1e6 ? ["kilobyte", Math.ceil(bytes / 100) / 10] : ["megabyte", bytes / 1e6];
  return size.toLocaleString(language, { style: "unit", unit, maximumFractionDigits: 1 });
}
