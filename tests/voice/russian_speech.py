"""Russian phrases in espeak-ng's voice. `python -m tests.voice.russian_speech MODEL…` scores Whisper on them."""

import io
import subprocess
import sys
import time

import soundfile

from antiphon import Audio
from antiphon.voice.audio import HEARING_RATE
from tests.programs import require
from tests.speech import silence, words
from tests.voice.decoders import decoder_for

PHRASES = [
    "Да.", "Нет.", "Да, конечно.", "Нет, спасибо.", "Здравствуйте.", "Где мой заказ?", "Я хочу отменить заказ.",
    "Сколько это стоит?", "Запишите меня к врачу.", "Можно завтра утром?", "Повторите, пожалуйста.", "Я не понимаю.",
    "Позовите оператора.", "Какой у меня баланс?", "Я потерял свою карту.", "Мне нужна большая пицца.",
    "Когда вы открываетесь?", "Подождите минуту.", "Это неправильный адрес.", "Спасибо, до свидания.",
]  # fmt: skip


def heard(decoder, text):
    command = [require("espeak-ng"), "-v", "ru", "-s", "140", "--stdout", text]
    wav = subprocess.run(command, capture_output=True, check=True).stdout
    speech = Audio.from_samples(*soundfile.read(io.BytesIO(wav), dtype="float32")).at_rate(HEARING_RATE)
    return words(decoder.transcribe(Audio(silence(0.4).pcm + speech.pcm, HEARING_RATE), "ru", [], "", lambda: False))


def word_errors(expected, got):
    row = list(range(len(got) + 1))
    for word in expected:
        above, row = row, [row[0] + 1]
        for index, other in enumerate(got):
            row.append(min(above[index + 1] + 1, row[-1] + 1, above[index] + (word != other)))
    return row[-1]


if __name__ == "__main__":
    for model in sys.argv[1:]:
        decoder, started = decoder_for(model), time.process_time()
        errors = [word_errors(words(phrase), heard(decoder, phrase)) for phrase in PHRASES]
        seconds = (time.process_time() - started) / len(PHRASES)
        print(f"{model}: {sum(errors)} errors in {len(words(' '.join(PHRASES)))} words, {seconds:.2f} CPU s a phrase")
        print("Right:", *(phrase for phrase, wrong in zip(PHRASES, errors, strict=True) if not wrong))
