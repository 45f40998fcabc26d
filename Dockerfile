FROM python:3.13-slim AS build
WORKDIR /source
RUN python -m venv /opt/antiphon
COPY pyproject.toml constraints.txt hatch_build.py README.md ./
COPY web web
COPY antiphon antiphon
# The package's build hook brings its own Node, and builds the widget and the console with it.
RUN /opt/antiphon/bin/pip install --no-cache-dir --constraint constraints.txt '.[sip]'

FROM python:3.13-slim
# The embedded model's llama.cpp links against OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*
RUN groupadd --gid 10001 antiphon \
    && useradd --uid 10001 --gid 10001 --create-home antiphon \
    && install --directory --owner antiphon --group antiphon --mode 700 /data /data/storage /cache
COPY --from=build /opt/antiphon /opt/antiphon
ENV PATH=/opt/antiphon/bin:$PATH \
    ANTIPHON_HOST=0.0.0.0 \
    ANTIPHON_PORT=8080 \
    ANTIPHON_CACHE=/cache/antiphon \
    HF_HOME=/cache/huggingface
USER 10001:10001
WORKDIR /data
VOLUME ["/data", "/cache"]
EXPOSE 8080
# The first start downloads the models.
HEALTHCHECK --interval=10s --timeout=5s --start-period=15m CMD ["python", "-c", "import http.client, os; \
c = http.client.HTTPConnection('127.0.0.1', int(os.environ['ANTIPHON_PORT'])); \
c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
# The server drains at this signal. An image cannot say for how long: give `docker run` a --stop-timeout.
STOPSIGNAL SIGTERM
ENTRYPOINT ["antiphon"]
CMD ["serve"]
