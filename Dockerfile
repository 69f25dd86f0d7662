# One image for every service. `make image` builds it.
ARG BASE=docker.io/library/debian:trixie-slim

FROM ${BASE} AS python
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 \
    && apt-get clean && rm -rf /var/lib/apt/lists/*

FROM python AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip python3-venv
COPY requirements.txt /source/
RUN python3 -m venv --without-pip /opt/ablage \
    && pip --python /opt/ablage/bin/python install --no-cache-dir --no-deps --only-binary :all: \
        --requirement /source/requirements.txt
COPY . /source/
RUN pip --python /opt/ablage/bin/python install --no-cache-dir --no-deps /source

FROM python
# Debian's names, which are those of ABLAGE_OCR_LANGUAGES with "-" for "_".
ARG LANGUAGES="deu eng"
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        fonts-dejavu-core poppler-data poppler-utils tesseract-ocr tesseract-ocr-osd tini \
        $(printf 'tesseract-ocr-%s ' ${LANGUAGES}) \
    && apt-get clean && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /tmp --shell /usr/sbin/nologin ablage \
    && install --directory --owner ablage --group ablage /data
COPY --from=build /opt/ablage /opt/ablage
ENV PATH=/opt/ablage/bin:/usr/bin:/bin LANG=C.UTF-8 PYTHONDONTWRITEBYTECODE=1
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
# tini reaps the programs that a killed reading process leaves behind.
ENTRYPOINT ["tini", "--", "ablage"]
CMD ["--help"]
