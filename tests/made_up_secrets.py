"""Made-up secrets. They are built when the tests run, so that no scanner takes this repository for a leak."""

import random
import string


def jumble(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


def private_key():
    body, title = jumble(64 * 3 + 20), " ".join(("RSA", "PRIVATE", "KEY"))
    lines = [body[n : n + 64] for n in range(0, len(body), 64)]
    return "\n".join([f"-----BEGIN {title}-----", *lines, f"-----END {title}-----"])


TOKEN = "ghp" + "_" + jumble(36)
PASSWORD = "Tr0ub" + "4dor" + "Xy"
SETTING = "Zq" + jumble(12)
SECRETS = (TOKEN, PASSWORD, SETTING)
PROMPT = f"I always deploy the walrus service with {TOKEN} and postgres://app:{PASSWORD}@db/x"
MASKED_PROMPT = "I always deploy the walrus service with [key] and postgres://app:[key]@db/x"
OUTPUT = f"HOST=db\nDB_PASSWORD={SETTING}\n"


def secrets_in(text):
    return [secret for secret in SECRETS if secret.lower() in text.lower()]


def files_with_secrets(root):
    files = (file for file in root.rglob("*") if file.is_file())
    return [file.relative_to(root).as_posix() for file in files if secrets_in(file.read_text("latin-1"))]
