# From the repository's root: docker build --file deploy/Dockerfile --tag fourfold .
FROM python:3.11-slim AS build
WORKDIR /source
RUN python -m venv /opt/fourfold
COPY requirements/server.txt requirements/
RUN /opt/fourfold/bin/pip install --no-cache-dir --requirement requirements/server.txt
COPY . .
RUN /opt/fourfold/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
RUN useradd --system --uid 10001 fourfold && install --directory --owner fourfold --mode 700 /var/lib/fourfold
COPY --from=build /opt/fourfold /opt/fourfold
ENV PATH=/opt/fourfold/bin:$PATH FOURFOLD_DATA_DIR=/var/lib/fourfold
USER fourfold
WORKDIR /var/lib/fourfold
VOLUME /var/lib/fourfold
EXPOSE 8000
ENTRYPOINT ["fourfold"]
CMD ["serve", "--host", "0.0.0.0"]
