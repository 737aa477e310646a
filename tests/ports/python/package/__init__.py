from . import backend

backend.use("numpy")
