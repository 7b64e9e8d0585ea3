"""onnxruntime behind FastAPI, in the Open Inference Protocol, kept lean: no validation and no thread pool."""

import json

import numpy as np
import orjson
from fastapi import FastAPI, Request, Response
from support.server import JSON_LENGTH
from support.workloads import MINILM, SILERO, onnxruntime_session

TYPES = {"FP32": np.float32, "INT64": np.int64}

app = FastAPI()
sessions = {source.name: onnxruntime_session(source.path(), optimize=True) for source in (SILERO, MINILM)}
names = {model: [output.name for output in session.get_outputs()] for model, session in sessions.items()}


@app.post("/v2/models/{model}/infer")
async def infer(model: str, request: Request):
    body = await request.body()
    is_binary = JSON_LENGTH in request.headers
    has_orjson = request.headers["Form"] != "JSON"
    offset = int(request.headers[JSON_LENGTH]) if is_binary else len(body)
    inputs = {}
    for tensor in (orjson if has_orjson else json).loads(body[:offset])["inputs"]:
        if is_binary:
            start, offset = offset, offset + tensor["parameters"]["binary_data_size"]
            array = np.frombuffer(body[start:offset], TYPES[tensor["datatype"]])
        else:
            array = np.array(tensor["data"], TYPES[tensor["datatype"]])
        inputs[tensor["name"]] = array.reshape(tensor["shape"])
    arrays = sessions[model].run(None, inputs)
    outputs = [
        {"name": name, "datatype": "FP32", "shape": array.shape}
        | ({"parameters": {"binary_data_size": array.nbytes}} if is_binary else {"data": array.ravel()})
        for name, array in zip(names[model], arrays, strict=True)
    ]
    reply = {"model_name": model, "outputs": outputs}
    if not has_orjson:
        return Response(json.dumps(reply, default=np.ndarray.tolist), media_type="application/json")
    text = orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)
    if is_binary:
        return Response(b"".join([text, *arrays]), headers={JSON_LENGTH: str(len(text))})
    return Response(text, media_type="application/json")
