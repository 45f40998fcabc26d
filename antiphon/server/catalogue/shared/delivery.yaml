deliver:
  question: {en: Where does the manager get messages?, ru: Куда присылать сообщения руководителю?}
  type: choice
  default: chat
  choices:
    telegram: {en: from your Telegram bot, ru: в Telegram от вашего бота}
    webhook:
      en: in Slack, Mattermost, Rocket.Chat or Google Chat, through an incoming webhook
      ru: в Slack, Mattermost, Rocket.Chat или Google Chat через входящий вебхук
    chat: {en: "in this app's chat, as a signed-in user", ru: "в чат этого приложения, после входа"}
  in_console:
    chat:
      en: in a conversation of this app, which you read under Conversations
      ru: в разговор этого приложения, который можно прочитать в разделе Conversations
manager:
  question: {en: The manager's user id, ru: Идентификатор руководителя}
  default: manager
  pattern: ".{1,200}"
  example: manager, in 200 characters at most
  only_if: {deliver: chat}
webhook_url:
  question: {en: The incoming webhook's address, ru: Адрес входящего вебхука}
  type: url
  secret: true
  only_if: {deliver: webhook}
telegram_token:
  question: {en: "The bot's token, from @BotFather", ru: Токен бота от @BotFather}
  pattern: "[0-9]+:[A-Za-z0-9_-]+"
  example: 123456:ABC-def
  secret: true
  only_if: {deliver: telegram}
telegram_chat:
  question:
    en: The id of a chat that has started the bot, or of a group that it is in
    ru: Идентификатор чата, в котором бот запущен, или группы, в которой он состоит
  pattern: "-?[0-9]+|@[A-Za-z0-9_]+"
  example: 123456789, -1001234567890 or @channel
  only_if: {deliver: telegram}
