title: {en: Project watcher, ru: Наблюдатель за проектом}
description:
  en: On a schedule, reads tasks and absences through MCP, and suggests who should take what.
  ru: По расписанию читает через MCP задачи и отсутствия и предлагает, кому что поручить.
constants:
  days:
    question: {en: On which days does it look?, ru: По каким дням проверять?}
    type: weekdays
    default: {en: mon-fri, ru: пн-пт}
  time:
    question: {en: At what time?, ru: В какое время?}
    type: time
    default: "9:00"
  timezone:
    question: {en: In which time zone?, ru: В каком часовом поясе?}
    type: timezone
    default: {en: UTC, ru: Europe/Moscow}
  tracker:
    question: {en: Where are the tasks and absences?, ru: Где хранятся задачи и отсутствия?}
    type: choice
    default: sample
    choices:
      sample: {en: "in two spreadsheets, with samples to replace", ru: "в двух таблицах с примерами, которые вы замените"}
      own: {en: on your own MCP server, ru: на вашем MCP-сервере}
    in_console:
      sample:
        en: in the app's own settings, with samples to replace
        ru: в настройках самого приложения, с примерами, которые вы замените
  mcp_url:
    question: {en: The MCP server's address, ru: Адрес MCP-сервера}
    type: url
    only_if: {tracker: own}
  mcp_key:
    question: {en: "Its key, if it needs one", ru: "Его ключ, если он нужен"}
    default: ""
    pattern: "[!-~]+"
    example: abc123, in Latin letters and with no spaces
    secret: true
    only_if: {tracker: own}
  tasks_tool: &tool
    question: {en: Its tool that lists the open tasks, ru: "Инструмент, который выдаёт открытые задачи"}
    default: list_tasks
    pattern: "[A-Za-z0-9_./-]+"
    example: list_tasks
    only_if: {tracker: own}
  absences_tool:
    <<: *tool
    question: {en: Its tool that lists the absences, ru: "Инструмент, который выдаёт отсутствия"}
    default: list_absences
shared: [delivery, model]
only_if:
  sample: {tracker: sample}
