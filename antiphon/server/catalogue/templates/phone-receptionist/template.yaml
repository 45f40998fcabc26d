title: {en: Phone receptionist, ru: Администратор на телефоне}
description:
  en: Offers free times, books an appointment after a yes, and puts a caller through to a person.
  ru: Предлагает свободное время, записывает после подтверждения и переводит звонок на сотрудника.
constants:
  business:
    question: {en: What is the business called?, ru: Как называется организация?}
    default: {en: Sample Dental, ru: Стоматология «Пример»}
  days:
    question: {en: On which days are there appointments?, ru: По каким дням идёт приём?}
    type: weekdays
    default: {en: mon-fri, ru: пн-пт}
  hours:
    question: {en: In which hours?, ru: В какие часы?}
    type: hours
    default: 9:00-13:00, 14:00-17:00
  minutes:
    question: {en: How many minutes does one take?, ru: Сколько минут длится один приём?}
    type: number
    within: [5, 480]
    default: "30"
  timezone:
    question: {en: In which time zone?, ru: В каком часовом поясе?}
    type: timezone
    default: {en: UTC, ru: Europe/Moscow}
  line:
    question: {en: How do calls come in?, ru: Как поступают звонки?}
    type: choice
    default: browser
    choices:
      browser: {en: only from the browser for now, ru: пока только из браузера}
      twilio: {en: through Twilio, ru: через Twilio}
      sip: {en: to a SIP account at a PBX or provider, ru: на учётную запись SIP в АТС или у оператора}
    in_console: {sip: null}
  twilio_sid:
    question: {en: The Twilio account's SID, ru: SID учётной записи Twilio}
    only_if: {line: twilio}
  twilio_token:
    question: {en: Its auth token, ru: Её токен (auth token)}
    secret: true
    only_if: {line: twilio}
  sip_server:
    question: {en: "The SIP server, as HOST or HOST:PORT", ru: "Сервер SIP: ХОСТ или ХОСТ:ПОРТ"}
    only_if: {line: sip}
  sip_user:
    question: {en: The account's user name, ru: Имя пользователя}
    only_if: {line: sip}
  sip_password:
    question: {en: Its password, ru: Пароль}
    secret: true
    only_if: {line: sip}
  person:
    question: {en: The number to which calls are put through, ru: "Номер сотрудника, на который переводить звонки"}
    type: phone
    default: {en: +1 202 555 0100, ru: +7 000 000-00-00}
shared: [delivery, model]
