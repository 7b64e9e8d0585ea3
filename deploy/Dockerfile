# Untested: this image has not been built. From the repository's root:
#   docker build -f deploy/Dockerfile -t sylvite .
#   docker run -p 8000:8000 -e SYLVITE_TOKEN -v "$PWD/vad:/models/vad:ro" sylvite /models/vad

FROM python:3.11-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends npm
COPY . /source
RUN pip install --no-deps --target /package /source

# Only the command and its libraries: this image serves compiled folders, and cannot compile.
FROM debian:bookworm-slim
COPY --from=build /package/sylvite/bin/sylvite /opt/sylvite/bin/
COPY --from=build /package/sylvite/lib /opt/sylvite/lib
USER 65532
EXPOSE 8000
ENTRYPOINT ["/opt/sylvite/bin/sylvite", "serve", "--host", "0.0.0.0"]
