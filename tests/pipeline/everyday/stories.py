"""Articles whose title is their text, so that an export shows which version it holds."""


def story(doc_id, words, **more):
    return {**({"id": doc_id} if doc_id else {}), "title": words, "text": words, **more}


OLD, NEW = "Merkel visited Paris today", "Merkel visited Beijing today"
