import pytest

from remefs.notes.encoding import decode
from remefs.notes.rewrite import rewrite

PARAGRAPHS = [
    (
        "koi8-r",
        "В пятницу мы переносим базу данных на новый сервер. Перед этим нужно сделать резервную "
        "копию и предупредить всех пользователей о перерыве в работе.",
    ),
    (
        "cp1251",
        "В пятницу мы переносим базу данных на новый сервер. Перед этим нужно сделать резервную "
        "копию и предупредить всех пользователей о перерыве в работе.",
    ),
    (
        "cp1250",
        "W piątek przenosimy bazę danych na nowy serwer. Wcześniej trzeba zrobić kopię zapasową i "
        "uprzedzić wszystkich użytkowników, że usługa będzie niedostępna.",
    ),
    (
        "cp1250",
        "V pátek přesuneme databázi na nový server. Předtím je třeba vytvořit zálohu a upozornit "
        "všechny uživatele, že služba nebude několik hodin dostupná.",
    ),
    (
        "cp1253",
        "Την Παρασκευή μεταφέρουμε τη βάση δεδομένων στον νέο διακομιστή. Πριν από αυτό πρέπει να "
        "κρατήσουμε αντίγραφο ασφαλείας και να ενημερώσουμε όλους τους χρήστες.",
    ),
    (
        "cp1252",
        "Vendredi, nous déplaçons la base de données vers le nouveau serveur. Il faut d'abord créer"
        " une sauvegarde et prévenir les élèves que le service sera arrêté à midi.",
    ),
    (
        "cp1252",
        "Am Freitag ziehen wir die Datenbank auf den größeren Server um. Vorher müssen wir eine "
        "Sicherung anlegen und alle Benutzer über die Änderung informieren.",
    ),
    (
        "cp1252",
        "El viernes trasladamos la base de datos al nuevo servidor. Mañana habrá que hacer una "
        "copia de seguridad y avisar a los usuarios de la interrupción. ¿Quién lo hará?",
    ),
    (
        "cp1252",
        "Na sexta-feira vamos mudar a base de dados. Antes disso é preciso fazer uma cópia de "
        "segurança e avisar que não haverá ligação até às três.",
    ),
    (
        "cp1252",
        "Venerdì spostiamo il database sul nuovo server. È già pronto, però serve più spazio perché"
        " la città è cresciuta.",
    ),
    (
        "cp1252",
        "På fredag flytter vi databasen til den nye serveren. Før det må vi ta en sikkerhetskopi og"
        " være sikre på at alle brukerne får beskjed.",
    ),
    ("cp1252", "We don’t deploy on Fridays – it’s “too risky”, and costs £40."),
    ("gb18030", "周五我们把数据库迁移到新的服务器。在此之前需要先做好备份，并通知所有用户服务会暂停几个小时。"),
    ("big5", "週五我們把資料庫遷移到新的伺服器。在此之前需要先做好備份，並通知所有使用者服務會暫停幾個小時。"),
    (
        "cp932",
        "金曜日にデータベースを新しいサーバーへ移行します。その前にバックアップを取り、すべての利用者に連絡してください。",
    ),
    ("cp949", "금요일에 데이터베이스를 새 서버로 옮깁니다. 그 전에 백업을 만들고 모든 사용자에게 알려야 합니다."),
    (
        "cp1254",
        "Cuma günü veritabanını yeni sunucuya taşıyoruz. Öncesinde yedek almalı ve bütün "
        "kullanıcıları değişiklik hakkında bilgilendirmeliyiz.",
    ),
    ("cp1255", "ביום שישי אנחנו מעבירים את מסד הנתונים לשרת החדש. לפני כן צריך ליצור גיבוי ולהודיע לכל המשתמשים."),
    (
        "cp1256",
        "يوم الجمعة سننقل قاعدة البيانات إلى الخادم الجديد. قبل ذلك يجب أخذ نسخة احتياطية وإبلاغ جميع المستخدمين.",
    ),
]


@pytest.mark.parametrize(("encoding", "text"), PARAGRAPHS, ids=[encoding for encoding, _ in PARAGRAPHS])
def test_a_paragraph_is_read_right_and_an_edit_keeps_its_bytes(encoding, text):
    data = f"# room\r\n{text}\r\n".encode(encoding)
    assert decode(data) == f"# room\n{text}\n"
    assert rewrite(data, decode(data).replace("room", "hall")) == data.replace(b"room", b"hall")


@pytest.mark.parametrize("text", ["é", "Ã©", "+AGE-", "~{<:Ky~}", "a\x1b$Bb", "<meta charset=koi8-r> é"])
def test_valid_utf8_is_never_taken_for_something_else(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gb18030", "zebra 备份在NAS上\n"),
        ("big5", "zebra 會議記錄\n"),
        ("cp932", "zebra データベースのバックアップ\n"),
        ("cp949", "zebra 금요일에 새 게이트웨이를 배포합니다.\n"),
        ("cp1252", "Größe, ação, créée, “naïve” – 5 €\n"),
        ("cp1252", "Größe\n"),
    ],
)
def test_a_short_note_in_a_legacy_encoding_is_read_right(encoding, text):
    assert decode(text.encode(encoding)) == text


def test_a_write_that_was_cut_off_spoils_only_its_own_letter():
    data = "周五发布新网关\n我".encode()[:-1] + "\n备份在NAS上\n".encode()
    assert decode(data) == "周五发布新网关\n\ufffd\n备份在NAS上\n"
