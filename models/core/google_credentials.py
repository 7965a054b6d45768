"""Google credentials of the kinds that obstore does not read, such as workload federation."""

import json
import os
from collections.abc import Callable
from datetime import UTC
from pathlib import Path
from typing import Any

from newslink.models.core.errors import UserError

# obstore passes on only the text of an error that a source of tokens raises.
REFUSED = "Google refused the credentials"
_KINDS = ("external_account", "external_account_authorized_user", "impersonated_service_account")
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_GCLOUD_FILE = "~/.config/gcloud/application_default_credentials.json"
# obstore's own settings, which come before the application's default credentials.
_SERVICE_ACCOUNT = ("GOOGLE_SERVICE_ACCOUNT", "SERVICE_ACCOUNT")


def federated_credentials() -> Callable[[], Any] | None:
    """A source of tokens for obstore, or None where it can find its own."""
    path = Path(os.environ.get("GOOGLE_APPLICATION_CREDENTIALS") or _GCLOUD_FILE).expanduser()
    try:
        settings = json.loads(path.read_bytes())
        is_federated = settings["type"] in _KINDS
    except (OSError, ValueError, LookupError, TypeError):
        return None  # obstore says what is wrong with the file.
    if not is_federated or any(name.startswith(_SERVICE_ACCOUNT) for name in os.environ):
        return None

    import google.auth
    from google.auth.credentials import with_scopes_if_required
    from google.auth.exceptions import GoogleAuthError, TransportError
    from google.auth.transport.requests import Request

    try:
        # With scopes, loading would also look up the project, which takes another right.
        loaded, _ = google.auth.load_credentials_from_dict(settings)
    except GoogleAuthError as error:
        raise UserError(f"cannot use the credentials in {path}: {error}") from None
    credentials = with_scopes_if_required(loaded, _SCOPES)

    def token() -> dict[str, Any]:
        try:
            credentials.refresh(Request())
        except TransportError as error:
            raise ConnectionError(str(error)) from None
        except GoogleAuthError as error:
            raise UserError(f"{REFUSED}: {error.args[0]}") from None
        expiry = credentials.expiry and credentials.expiry.replace(tzinfo=UTC)
        return {"token": credentials.token, "expires_at": expiry}

    return token
