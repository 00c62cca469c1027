# docker build -f deploy/Dockerfile --target cpu|cuda|train .

FROM python:3.14-slim-trixie AS python-base
ENV PATH=/opt/flagline/bin:$PATH

# Libraries have layers of their own, so a change to flagline does not fetch them again.
FROM python-base AS cpu-libraries
# The model store's client: s3 or gcs.
ARG STORE=s3
ENV VIRTUAL_ENV=/opt/flagline UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
ENV UV_CONSTRAINT=/src/constraints.txt UV_BUILD_CONSTRAINT=/src/constraints.txt
WORKDIR /src
COPY pyproject.toml deploy/constraints.txt ./
RUN pip install --no-cache-dir -c constraints.txt uv \
    && python -m venv --without-pip /opt/flagline \
    && uv pip install -r pyproject.toml --extra postgres --extra "$STORE"

FROM cpu-libraries AS cuda-libraries
RUN uv pip install -r pyproject.toml --extra gpu

FROM cuda-libraries AS train-libraries
RUN uv pip install -r pyproject.toml --extra train

FROM cpu-libraries AS package
COPY README.md ./
COPY model model
COPY training training
COPY worker worker
COPY deploy/entrypoint.sh /package/bin/entrypoint.sh
RUN uv pip install --no-deps --prefix /package .
# numba files its compiled loops under their source's path, so warm them from their final place.
RUN cp -R /package/. /opt/flagline \
    && NUMBA_CACHE_DIR=/package/numba flagline scan worker/flagline/cli/sample-comments.jsonl

FROM python-base AS runtime
RUN useradd --uid 10001 --no-create-home --home-dir /tmp flagline \
    && install -d -o flagline -g flagline /models
ENV HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba PYTHONUNBUFFERED=1
ENV FLAGLINE_METRICS_HOST=0.0.0.0 FLAGLINE_REVIEW_HOST=0.0.0.0
USER 10001:10001
EXPOSE 8000 9464
ENTRYPOINT ["/opt/flagline/bin/entrypoint.sh"]
CMD ["run"]

# torch's wheels bring CUDA's libraries, and the host brings the driver. GKE mounts it here.
FROM runtime AS gpu-runtime
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility LD_LIBRARY_PATH=/usr/local/nvidia/lib64

FROM gpu-runtime AS cuda
COPY --from=cuda-libraries /opt/flagline /opt/flagline
COPY --from=package /package /opt/flagline

FROM gpu-runtime AS train
COPY --from=train-libraries /opt/flagline /opt/flagline
COPY --from=package /package /opt/flagline
CMD ["retrain"]

# Last, so that it is the default.
FROM runtime AS cpu
COPY --from=cpu-libraries /opt/flagline /opt/flagline
COPY --from=package /package /opt/flagline
