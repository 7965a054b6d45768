import pytest

from newslink.models.core.errors import UserError
from newslink.transforms.sources.kafka.settings import properties_for_a_job, read_settings

SECRET = "hunter.two"
LOGIN = {
    "security_protocol": "SASL_SSL",
    "sasl_mechanism": "PLAIN",
    "sasl_plain_username": "reader",
    "sasl_plain_password": SECRET,
}
LIBRDKAFKA = f"""# Connection
security.protocol=sasl_ssl
sasl.mechanisms=PLAIN
sasl.username=reader
sasl.password={SECRET}
"""
JAVA = f"""security.protocol = SASL_SSL
sasl.mechanism: PLAIN
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \\
    username='reader' \\
    password="{SECRET}";
"""
PYTHON = "".join(f"{name}={value}\n" for name, value in LOGIN.items())
NOTEPAD = "\ufeff" + JAVA.replace("\n", "\r\n")


def read(tmp_path, content):
    path = tmp_path / "client.properties"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_settings(path)


@pytest.mark.parametrize("content", [LIBRDKAFKA, JAVA, PYTHON, NOTEPAD])
def test_every_dialect_gives_the_same_settings(tmp_path, content):
    assert read(tmp_path, content).values == LOGIN


def test_a_quote_within_a_jaas_password_is_kept(tmp_path):
    settings = read(tmp_path, JAVA.replace(SECRET, r"a\\" "\"b'c"))
    assert settings.values["sasl_plain_password"] == "a\"b'c"


def test_settings_that_would_break_the_guarantees_are_named_and_not_used(tmp_path, caplog):
    settings = read(tmp_path, "auto.offset.reset=latest\nacks=all\nrequest.timeout.ms=9000\n")
    assert settings.values == {"request_timeout_ms": 9000}
    assert "not used: auto.offset.reset, acks" in caplog.text


def test_secrets_stay_out_of_text(tmp_path):
    settings = read(tmp_path, JAVA)
    assert SECRET not in repr(settings)
    assert settings.without_secrets(f"no user has {SECRET}") == "no user has ***"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LIBRDKAFKA.replace("password=", "password=\n"), "not of the form"),
        (f'{{"sasl.password": "{SECRET}"}}', "not of the form"),
        (LIBRDKAFKA.encode("utf-16"), "not a properties file in UTF-8"),
        (f"sasl.password={SECRET}", "need security.protocol"),
        (LIBRDKAFKA.replace("PLAIN", "OAUTHBEARER"), "sasl.mechanism must be one of PLAIN"),
        (LIBRDKAFKA.replace("sasl.username=reader", ""), "PLAIN needs sasl.username"),
        (f"ssl.truststore.password={SECRET}", "ssl.truststore.password is not supported"),
        (f"request.timeout.ms={SECRET}", "takes a whole number"),
        ("security.protocol=SSL\nssl.ca.location=absent.pem", "cannot read absent.pem"),
    ],
)
def test_a_mistake_is_named_without_its_value(tmp_path, caplog, content, message):
    with pytest.raises(UserError, match=message) as raised:
        read(tmp_path, content)
    assert SECRET not in str(raised.value) + caplog.text


@pytest.mark.parametrize(
    ("key", "message"),
    [(b"\xfe\xed\xfe\xed", "not a PEM file"), (b"-----BEGIN ENCRYPTED PRI", "ssl.key.password")],
)
def test_a_key_that_cannot_be_loaded_is_refused(tmp_path, key, message):
    (tmp_path / "key").write_bytes(key)
    with pytest.raises(UserError, match=message):
        read(tmp_path, f"security.protocol=SSL\nssl.keystore.location={tmp_path / 'key'}")


def test_jaas_values_need_no_quotes(tmp_path):
    bare = JAVA.replace("'reader'", "reader").replace(f'"{SECRET}"', "s3cret-word")
    assert read(tmp_path, bare).values == {**LOGIN, "sasl_plain_password": "s3cret-word"}


def test_tls_versions_pass_unless_they_ask_for_what_cannot_be_set(tmp_path):
    usual = "ssl.protocol=TLSv1.3\nssl.enabled.protocols=TLSv1.2,TLSv1.3\n"
    assert read(tmp_path, JAVA + usual).values == LOGIN
    for line in ("ssl.protocol=TLSv1.1", "ssl.enabled.protocols=TLSv1.3"):
        with pytest.raises(UserError, match=r"TLS 1\.2 and 1\.3"):
            read(tmp_path, JAVA + line)


@pytest.mark.parametrize(
    "line", ["ssl.key.password={}", 'sasl.jaas.config=Login required username="u" password="{}";']
)
def test_no_secret_goes_into_a_jobs_graph(tmp_path, line):
    path, provided = tmp_path / "p", line.format("${file:/etc/kafka:key}")
    path.write_text(f"{provided}\nbasic.auth.user.info=u:hunter2")
    assert properties_for_a_job(path) == dict([provided.split("=", 1)])
    path.write_text(line.format("hunter2"))
    with pytest.raises(UserError, match="holds a secret") as refused:
        properties_for_a_job(path)
    assert "hunter2" not in str(refused.value)
