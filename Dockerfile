FROM python:3.11-slim

ENV EVALSITE_HOME=/data PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1

COPY requirements.txt /source/
RUN pip install --requirement /source/requirements.txt
COPY . /source
RUN pip install --no-deps /source && rm -r /source \
    && useradd --create-home --uid 1000 evalsite && install --directory --owner evalsite --mode 700 /data

USER evalsite
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["evalsite"]
CMD ["serve", "--host", "0.0.0.0"]
