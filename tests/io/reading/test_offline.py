import http.server
import threading

import pytest
from numpy.testing import assert_array_equal

import terrazzo as tz


@pytest.fixture
def server():
    """The address of a server of our own, and the requests that it has had."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def log_message(self, *arguments):
            requests.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}", requests
        listener.shutdown()


def virtual_raster(source):
    return (
        '<VRTDataset rasterXSize="11" rasterYSize="9"><VRTRasterBand dataType="UInt16" band="1">'
        f'<SimpleSource><SourceFilename relativeToVRT="1">{source}</SourceFilename><SourceBand>2</SourceBand>'
        "</SimpleSource></VRTRasterBand></VRTDataset>"
    )


def web_service(address):
    return f"<GDAL_WMTS><GetCapabilitiesUrl>{address}/capabilities.xml</GetCapabilitiesUrl></GDAL_WMTS>"


def test_a_virtual_raster_of_local_files(tmp_path, write_geotiff, cube):
    member = write_geotiff(cube)
    (tmp_path / "a.vrt").write_text(virtual_raster(member.name))
    image = tz.read(tmp_path / "a.vrt")
    assert_array_equal(image.data, cube[..., 1])
    assert member in image.files


@pytest.mark.parametrize(
    "source", ["{}/a.tif", "/vsicurl/{}/a.tif", 'NETCDF:"{}/a.nc":z', "in.vrt", "map.xml"]
)
def test_a_virtual_raster_cannot_reach_the_network(tmp_path, server, source):
    address, requests = server
    (tmp_path / "map.xml").write_text(web_service(address))
    (tmp_path / "in.vrt").write_text(virtual_raster(f"/vsicurl/{address}/a.tif"))
    (tmp_path / "a.vrt").write_text(virtual_raster(source.format(address)))
    with pytest.raises(tz.ReadError):
        tz.read(tmp_path / "a.vrt")
    assert requests == []


def test_nor_can_a_service_description_or_an_address(tmp_path, server):
    address, requests = server
    (tmp_path / "a.tif").write_text(web_service(address))
    for source in (tmp_path / "a.tif", f"{address}/a.tif"):
        with pytest.raises(tz.ReadError):
            tz.read(source)
    assert requests == []


@pytest.mark.parametrize("suffix", ["msk", "ovr"])
def test_nor_can_a_sidecar(tmp_path, server, write_geotiff, cube, suffix, monkeypatch):
    address, requests = server
    monkeypatch.setenv("no_proxy", "*")
    path = write_geotiff(cube)
    (tmp_path / f"{path.name}.{suffix}").write_text(web_service(address))
    with pytest.raises(tz.ReadError, match=suffix):
        tz.read(path)
    assert requests == []


def test_nor_can_overviews_named_in_the_metadata(server, write_geotiff, cube, monkeypatch):
    address, requests = server
    monkeypatch.setenv("no_proxy", "*")
    path = write_geotiff(cube)
    entry = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{address}/a.tif</MDI></Metadata>'
    path.with_suffix(".tif.aux.xml").write_text(f"<PAMDataset>{entry}</PAMDataset>")
    with pytest.raises(tz.ReadError, match="not a local file"):
        tz.read(path)
    assert requests == []
