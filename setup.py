"""Installs the three top-level folders as subpackages of `newslink`."""

import runpy
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
FOLDERS = ("models", "transforms", "pipeline")

EXTRAS = {
    "delta": ["deltalake>=1.7,<2"],
    "dumps": ["mwparserfromhell>=0.7,<0.8"],
    "graph": ["ladybug>=0.22,<0.23"],
    "html": ["trafilatura>=2.4,<3"],
}
EXTRAS["dev"] = [
    *(requirement for extra in EXTRAS.values() for requirement in extra),
    "hypothesis>=6.177,<7",
    "import-linter>=2.18,<3",
    "kubernetes-validate>=1.37,<2",
    "mypy>=2.5,<3",
    "psutil>=7,<8",
    "pyoxigraph>=0.5,<0.6",
    "pytest>=9,<10",
    "pytest-xdist>=3.9,<4",
    "ruff>=0.17,<0.18",
    "trustme>=1.2,<2",
]

setup(
    name="newslink",
    version=runpy.run_path(str(ROOT / "models/core/version.py"))["__version__"],
    description="Turns English and Chinese news into linked entities, on Apache Beam",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    author="The newslink maintainers",
    keywords=["entity linking", "named-entity recognition", "knowledge graph", "Apache Beam"],
    classifiers=[
        "Development Status :: 3 - Alpha",
        "Intended Audience :: Developers",
        "Natural Language :: Chinese (Simplified)",
        "Natural Language :: Chinese (Traditional)",
        "Natural Language :: English",
        "Operating System :: POSIX",
        "Programming Language :: Python :: 3.11",
        "Topic :: Text Processing :: Linguistic",
        "Typing :: Typed",
    ],
    python_requires=">=3.11",
    package_dir={"newslink": "package", **{f"newslink.{folder}": folder for folder in FOLDERS}},
    packages=[
        "newslink",
        *(f"newslink.{folder}" for folder in FOLDERS),
        *(f"newslink.{folder}.{name}" for folder in FOLDERS for name in find_packages(folder)),
    ],
    package_data={"": ["py.typed", "data/*", "data/*/*", "data/*/*/*"]},
    install_requires=[
        "apache-beam>=2.78,<2.79",
        "crc32c>=2.9,<3",  # kafka-python otherwise checks messages in pure Python
        "cryptography>=44",
        "dask[distributed]>=2026.11",
        "duckdb>=2.0,<3",
        "fastavro>=1.14,<2",
        "google-auth>=2.40,<3",
        "huggingface-hub>=1",
        "ijson>=3.6,<4",
        "javaproperties>=0.8,<0.9",
        "jinja2>=3.1,<4",
        "kafka-python==3.0.13",  # transforms/sources/kafka/patches.py changes its internals
        "langcodes[data]>=3.5,<4",
        "lz4>=4.4,<5",
        "numpy>=2.4,<3",
        "obstore>=0.12,<0.13",
        "opencc>=1.4,<2",
        "prometheus-client>=0.27,<1",
        "py3langid>=0.4,<0.5",
        "pyarrow>=25,<26",
        "pydantic>=2.14,<3",
        "python-dateutil>=2.9,<3",
        "python-snappy>=0.7,<1",
        "pytorch-crf>=0.7.2,<0.8",
        "regex>=2026.1",
        "rensa>=0.5,<0.6",  # other hashes would give some articles another story_id
        "requests>=2.34,<3",
        "rich>=15,<16",
        "safetensors>=0.8,<1",
        "tokenizers>=0.23,<2",
        "torch>=2.16,<3",
        "transformers>=5.27,<6",
        "typer>=0.29,<1",
        "urllib3>=2.8,<3",
    ],
    extras_require=EXTRAS,
    entry_points={"console_scripts": ["newslink = newslink.pipeline.cli:main"]},
)
