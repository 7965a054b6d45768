"""Kafka client settings, from the properties file that Kafka's own tools and librdkafka take."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import javaproperties

from newslink.models.core.errors import UserError

_log = logging.getLogger(__name__)

Value = str | int | bool

# Each setting under kafka-python's name, then under Java's and librdkafka's where they differ.
_TEXTS = {
    "client.dns.lookup": (),
    "client.id": (),
    "client.rack": (),
    "proxy.url": (),
    "sasl.kerberos.service.name": (),
    "sasl.mechanism": ("sasl.mechanisms",),
    "sasl.plain.password": ("sasl.password",),
    "sasl.plain.username": ("sasl.username",),
    "security.protocol": (),
    "ssl.cafile": ("ssl.ca.location", "ssl.truststore.location"),
    "ssl.certfile": ("ssl.certificate.location", "ssl.keystore.location"),
    "ssl.keyfile": ("ssl.key.location",),
    "ssl.password": ("ssl.key.password",),
}
_TEXT_NAMES = {alias: name for name, aliases in _TEXTS.items() for alias in (name, *aliases)}
_NUMBERS = {
    "bootstrap.timeout.ms",
    "connections.max.idle.ms",
    "fetch.max.bytes",
    "fetch.max.wait.ms",
    "max.partition.fetch.bytes",
    "metadata.max.age.ms",
    "reconnect.backoff.max.ms",
    "reconnect.backoff.ms",
    "request.timeout.ms",
    "retry.backoff.ms",
}
_CHOICES = {
    "security_protocol": ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"),
    "sasl_mechanism": ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "GSSAPI"),
}
# A password or a private key, also within JAAS, unless a config provider supplies it.
_SECRET = re.compile(r"(password|secret|keystore\.key)\s*+=[\s\"']*+(?!\$\{)\S", re.IGNORECASE)
_REGISTRY_LOGIN = ("basic.auth.user.info", "schema.registry.basic.auth.user.info")
_GUARDED = ("ssl.", "sasl.", "security.")
_SECRETS = ("sasl_plain_password", "ssl_password", "proxy_url")
# A value is in either kind of quotes, or bare.
_JAAS_OPTION = re.compile(r"""(\w+)\s*=\s*(?:(["'])((?:\\.|(?!\2).)*)\2|([^\s;"']+))""")
_SETTING_NAME = re.compile(r"[a-z]+(\.[a-z0-9]+)+|acks|retries")


@dataclass(frozen=True)
class ClientSettings:
    """Keyword arguments for kafka-python's clients. Its repr shows none of them."""

    values: Mapping[str, Value] = field(default_factory=dict, repr=False)
    # USER:PASSWORD for a Schema Registry.
    registry_login: str | None = field(default=None, repr=False)

    def without_secrets(self, text: str) -> str:
        for name in _SECRETS:
            if secret := self.values.get(name):
                text = text.replace(str(secret), "***")
        return text


def read_properties(path: Path) -> dict[str, str]:
    try:
        return javaproperties.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except ValueError:
        # The error would quote the file, which holds secrets.
        raise UserError(f"{path} is not a properties file in UTF-8") from None


def registry_login_in(path: Path | None) -> str | None:
    """For a file of Java's settings, which `read_settings` might refuse."""
    properties = read_properties(path) if path else {}
    return next((properties[name].strip() for name in _REGISTRY_LOGIN if name in properties), None)


def properties_for_a_job(path: Path | None) -> dict[str, str]:
    """Java's settings, to go into a job's graph. Anyone who can see the job can read that."""
    properties = read_properties(path) if path else {}
    shown = {key: text for key, text in properties.items() if key not in _REGISTRY_LOGIN}
    for key, text in shown.items():
        if _SECRET.search(f"{key}={text}"):
            raise UserError(
                f"{path}: {key} holds a secret, which would show in the job's graph; keep it on "
                "the workers, and name it with Kafka's config.providers, as ${file:PATH:KEY}"
            )
    return shown


def read_settings(path: Path | None) -> ClientSettings:
    if path is None:
        return ClientSettings()
    properties = read_properties(path)
    values: dict[str, Value] = {}
    unused = []
    registry_login = None
    try:
        for key, text in properties.items():
            name = key.lower().replace("_", ".")
            # A stray line may be a password, so it is never quoted.
            if not _SETTING_NAME.fullmatch(name) or not (text or name.startswith(_GUARDED)):
                raise ValueError("a line is not of the form name.of.setting=value")
            if name in _REGISTRY_LOGIN:
                registry_login = text.strip()
                continue
            translated = _translate(name, text.strip())
            if translated is None:
                unused.append(name)
            values.update(translated or {})
        _check(values)
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
    if unused:
        _log.warning("%s: not used: %s", path, ", ".join(unused))
    return ClientSettings(values, registry_login)


def _translate(name: str, text: str) -> Mapping[str, Value] | None:
    """One property as kafka-python's settings, or None if it has no use here."""
    if name in _TEXT_NAMES:
        setting = _TEXT_NAMES[name].replace(".", "_")
        return {setting: text.upper() if setting in _CHOICES else text}
    if name in _NUMBERS:
        if not text.isdecimal():
            raise ValueError(f"{name} takes a whole number")
        return {name.replace(".", "_"): int(text)}
    if name == "sasl.jaas.config":
        return {
            f"sasl_plain_{option}": re.sub(r"\\(.)", r"\1", quoted) or bare
            for option, _, quoted, bare in _JAAS_OPTION.findall(text)
            if option in ("username", "password")
        }
    if name == "ssl.endpoint.identification.algorithm":
        return {"ssl_check_hostname": text.lower() not in ("", "none")}
    if name == "ssl.check.hostname":
        return {"ssl_check_hostname": text.lower() != "false"}
    if name in ("ssl.truststore.type", "ssl.keystore.type") and text.upper() == "PEM":
        return {}
    if name in ("ssl.protocol", "ssl.enabled.protocols"):
        # Python offers TLS 1.2 and 1.3, and takes the newest that the broker has.
        versions = {version.strip().upper() for version in text.split(",")}
        is_default = versions <= {"TLS", "TLSV1.2", "TLSV1.3"}
        if is_default and (name == "ssl.protocol" or "TLSV1.2" in versions):
            return {}
        raise ValueError(f"{name}={text} is not supported: TLS 1.2 and 1.3 are always both offered")
    if name.startswith(_GUARDED):
        # To pass over one of these could make a connection weaker than the user meant.
        hint = "; certificates and keys must be PEM files" if "store" in name else ""
        raise ValueError(f"{name} is not supported{hint}")
    return None


def _check(values: Mapping[str, Value]) -> None:
    for setting, choices in _CHOICES.items():
        if values.get(setting, choices[0]) not in choices:
            raise ValueError(f"{setting.replace('_', '.')} must be one of {', '.join(choices)}")
    protocol = str(values.get("security_protocol", "PLAINTEXT"))
    for layer in ("SSL", "SASL"):
        is_set = any(setting.startswith(f"{layer.lower()}_") for setting in values)
        if is_set and "security_protocol" not in values:
            raise ValueError(f"{layer} settings need security.protocol, such as SASL_SSL or SSL")
    if "SASL" in protocol:
        if "sasl_mechanism" not in values:
            raise ValueError(f"{protocol} needs sasl.mechanism")
        has_login = values.get("sasl_plain_username") and values.get("sasl_plain_password")
        if values["sasl_mechanism"] != "GSSAPI" and not has_login:
            raise ValueError(f"{values['sasl_mechanism']} needs sasl.username and sasl.password")
    for setting in ("ssl_cafile", "ssl_certfile", "ssl_keyfile"):
        if setting in values:
            _check_pem(Path(str(values[setting])), has_password="ssl_password" in values)


def _check_pem(path: Path, *, has_password: bool) -> None:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    if b"-----BEGIN" not in content:
        raise ValueError(f"{path} is not a PEM file; convert JKS or PKCS #12 stores first")
    # OpenSSL would wait for the password on the terminal.
    if b"ENCRYPTED" in content and not has_password:
        raise ValueError(f"{path} is encrypted and needs ssl.key.password")
