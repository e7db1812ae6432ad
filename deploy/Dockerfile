# From the project's root:  docker build -f deploy/Dockerfile -t pinscribe:0.1.0 .

FROM rust:1.100-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip
WORKDIR /src
COPY . .
RUN python3 deploy/package.py --image /image

FROM build AS gpu-runtime
RUN version=$(basename /image/opt/pinscribe/pinscribe-models/onnxruntime-* | cut -d- -f2) \
 && python3 -m pip install --no-deps --target /wheel "onnxruntime-gpu==$version" \
 && mkdir /gpu && cd /wheel/onnxruntime/capi \
 && cp libonnxruntime.so.* /gpu/libonnxruntime.so \
 && cp libonnxruntime_providers_shared.so libonnxruntime_providers_cuda.so /gpu

# With --target gpu. A library beside the programs is used before that in the models folder.
FROM nvidia/cuda:13.0.1-cudnn-runtime-ubuntu24.04 AS gpu
COPY --from=build /image/opt/ /opt/
COPY --from=gpu-runtime /gpu/ /opt/pinscribe/
ENV PATH=/opt/pinscribe:$PATH
USER 65532:65532
ENTRYPOINT []
CMD ["pinscribe", "--help"]

FROM scratch
COPY --from=build /image/ /
ENV PATH=/opt/pinscribe PINSCRIBE_OFFLINE=1 PINSCRIBE_STATE_DIR=/pinscribe/state
USER 65532:65532
WORKDIR /pinscribe
CMD ["pinscribe", "--help"]
