# From the checkout's root: docker build -f deploy/Dockerfile -t headgate .
FROM debian:stable-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates python3-venv
COPY . /source
RUN mkdir /opt/headgate \
 && archive=$(/source/scripts/package archive) \
 && tar -xf "$archive" -C /opt/headgate --strip-components=1

FROM debian:stable-slim
COPY --from=build /opt/headgate /opt/headgate
RUN ln -s /opt/headgate/bin/headgate /usr/local/bin/headgate \
 && useradd --system --create-home --home-dir /var/lib/headgate headgate
USER headgate
ENV HEADGATE_HOME=/var/lib/headgate/home
VOLUME /var/lib/headgate
EXPOSE 8650
ENTRYPOINT ["headgate"]
CMD ["serve", "--listen", "0.0.0.0:8650"]
