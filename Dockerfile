FROM python:3.11-slim-bookworm

WORKDIR /src
COPY pyproject.toml README.md requirements-run.txt requirements.txt ./
COPY dpsurvey dpsurvey
COPY static static
COPY templates templates
# The requirements files have the versions that were tested. Their other lines are left out.
RUN grep -h == requirements-run.txt requirements.txt > pins.txt \
    && pip install --no-cache-dir --constraint pins.txt ".[postgres]"

RUN useradd --system --uid 800 dpsurvey && install -d -o dpsurvey -m 700 /data
USER 800
WORKDIR /data
# This folder is used unless DPSURVEY_DATABASE is set.
ENV DPSURVEY_DATA=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --timeout=15s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1:8000'); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["dpsurvey"]
CMD ["serve", "--host", "0.0.0.0"]
