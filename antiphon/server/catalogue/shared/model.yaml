model:
  question: {en: Which model answers?, ru: Какая модель будет отвечать?}
  type: choice
  default: embedded
  choices:
    hosted:
      en: any OpenAI-compatible endpoint; choose this for real use
      ru: любой OpenAI-совместимый сервер; для работы выбирайте его
    embedded:
      en: a small one on this machine, with no key; it downloads 3.4 GB, and makes many mistakes
      ru: маленькая, на этой машине и без ключа; скачивает 3,4 ГБ, часто ошибается и плохо знает русский
  in_console:
    embedded:
      en: a small one on the server, with no key; the server downloads 3.4 GB once, and it makes many mistakes
      ru: маленькая, на сервере и без ключа; сервер один раз скачивает 3,4 ГБ; часто ошибается и плохо знает русский
model_url:
  question: {en: The endpoint's address, ru: Адрес сервера модели}
  type: url
  default: https://api.openai.com/v1
  only_if: {model: hosted}
model_name:
  question: {en: The model's name there, ru: Название модели на этом сервере}
  only_if: {model: hosted}
model_key:
  question: {en: "Its API key, if it needs one", ru: "Ключ API, если он нужен"}
  default: ""
  pattern: "[!-~]+"
  example: sk-abc123, in Latin letters and with no spaces
  secret: true
  only_if: {model: hosted}
